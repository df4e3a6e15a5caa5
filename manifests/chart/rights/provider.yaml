# What the family takes besides the rights to read that its policies declare.
reconciler:
  - apiGroups: [dataprotection.kubeblocks.io, storage.kubeblocks.io]
    resources: [storageproviders]
    # Patching removes the finalizers of old KubeBlocks releases.
    verbs: [get, patch]
  - apiGroups: [dataprotection.kubeblocks.io, storage.kubeblocks.io]
    resources: [storageproviders/status]
    verbs: [patch]
  - {apiGroups: [storage.k8s.io], resources: [csidrivers], verbs: [list, watch]}
