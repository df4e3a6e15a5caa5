# An overlay that sets another namespace lists this folder under `transformers` too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - cluster-scoped.yaml
