resources:
  - {group: dataprotection.kubeblocks.io, version: v1alpha1, plural: storageproviders, scope: Cluster}
  - {group: storage.kubeblocks.io, version: v1alpha1, plural: storageproviders, scope: Cluster}
  - {group: dataprotection.kubeblocks.io, version: v1alpha1, plural: backuprepos, scope: Cluster, failOpen: true}
admission:
  # To see KubeBlocks, whose Deployments have no fixed name.
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [dataprotection.kubeblocks.io, storage.kubeblocks.io], resources: [storageproviders], verbs: [list, watch]}
  - {apiGroups: [dataprotection.kubeblocks.io], resources: [backuprepos], verbs: [list]}
crds: [storageproviders.dataprotection.kubeblocks.io, storageproviders.storage.kubeblocks.io]
reconciler:
  - apiGroups: [dataprotection.kubeblocks.io, storage.kubeblocks.io]
    resources: [storageproviders]
    # Patching removes the finalizers of old KubeBlocks releases.
    verbs: [get, patch]
  - apiGroups: [dataprotection.kubeblocks.io, storage.kubeblocks.io]
    resources: [storageproviders/status]
    verbs: [patch]
  - {apiGroups: [storage.k8s.io], resources: [csidrivers], verbs: [list, watch]}
