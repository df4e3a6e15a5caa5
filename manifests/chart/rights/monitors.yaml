# What the family takes besides the rights to read that its policies declare.
# Where owner references are enforced, as on OpenShift, changing them takes the right to delete.
reconciler:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [ceph.k8s.pgc.umn.edu], resources: [cephclusters], verbs: [get, patch]}
  - {apiGroups: [ceph.k8s.pgc.umn.edu], resources: [cephmonclusters], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [ceph.k8s.pgc.umn.edu], resources: [cephmons], verbs: [get, patch]}
  - apiGroups: [ceph.k8s.pgc.umn.edu]
    resources: [cephclusters/status, cephmonclusters/status, cephmons/status]
    verbs: [patch]
  # RBAC cannot narrow this by label. Only the metadata of labelled Secrets is watched.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [configmaps, services], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch, delete]}
