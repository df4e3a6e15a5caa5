# Generated from manifests/chart by `make generate`.
# Has Stowgate reconcile fleet. Run `stowgate crds --install fleet` first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {group: apps, kind: Deployment, name: stowgate}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --reconcile=fleet}
  - target: {kind: ValidatingWebhookConfiguration, name: stowgate}
    path: webhook.yaml
