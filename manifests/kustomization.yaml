# The chart's default install, which only judges. To have a family reconciled, list its folder of
# components/ under `components`, and run `stowgate crds --install FAMILY`. CRDs are left out here,
# since applying them could overwrite another project's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stowgate-system
resources:
  - install/namespace.yaml
  - ../certs
  - install/rbac.yaml
  - install/workload.yaml
  - install/webhooks.yaml
  - install/secrets-policy.yaml
transformers:
  - references
