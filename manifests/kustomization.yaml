# The chart's default install. CRDs are left out, since applying them could overwrite another
# project's: `stowgate crds --install` adds only those that are absent.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stowgate-system
resources:
  - install/namespace.yaml
  - ../certs
  - install/rbac.yaml
  - install/cosi-driver.yaml
  - install/workload.yaml
  - install/webhooks.yaml
transformers:
  - references
