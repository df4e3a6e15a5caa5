# The shipped manifests with every family reconciled, on the image that was just built.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../manifests
components:
  - ../../../manifests/components/cosi
  - ../../../manifests/components/offering
  - ../../../manifests/components/fleet
  - ../../../manifests/components/provider
  - ../../../manifests/components/monitors
images:
  - {name: stowgate, newName: localhost/stowgate, newTag: e2e}
