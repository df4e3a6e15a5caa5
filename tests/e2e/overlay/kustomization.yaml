# The shipped manifests, on the image that was just built.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../manifests
images:
  - {name: stowgate, newName: localhost/stowgate, newTag: e2e}
