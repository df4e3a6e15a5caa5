# kustomize does not know that these have no namespace. Adding one first makes the removal safe if it learns.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: cluster-scoped
target: {kind: ValidatingAdmissionPolicy.*, name: stowgate}
patch: |-
  - {op: add, path: /metadata/namespace, value: none}
  - {op: remove, path: /metadata/namespace}
