resources:
  - group: ceph.k8s.pgc.umn.edu
    version: v1alpha1
    plural: cephclusters
    defaults: >-
      [object.?spec.?fsid, object.?spec.?monServiceName, object.?spec.?monImage.?registry, object.?spec.?monImage.?tag]
      .exists(it, it.orValue('') in [dyn(''), dyn(null)])
  - group: ceph.k8s.pgc.umn.edu
    version: v1alpha1
    plural: cephmonclusters
    defaults: >-
      [object.?spec.?clusterName, object.?spec.?cephConfConfigMapName, object.?spec.?image.?registry, object.?spec.?image.?tag,
      object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/daemonType']].exists(it, it.orValue('') in [dyn(''), dyn(null)])
      || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName
  - group: ceph.k8s.pgc.umn.edu
    version: v1alpha1
    plural: cephmons
    deletion: true
    defaults: >-
      object.?spec.?port.orValue(0) in [dyn(0), dyn(''), dyn(null)]
      || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName
crds: [cephclusters.ceph.k8s.pgc.umn.edu, cephmonclusters.ceph.k8s.pgc.umn.edu, cephmons.ceph.k8s.pgc.umn.edu]
holdings: [ceph.k8s.pgc.umn.edu]
admission:
  # To see the upstream operator.
  - {apiGroups: [apps], resources: [deployments], resourceNames: [ceph-operator], verbs: [list, watch]}
  - {apiGroups: [ceph.k8s.pgc.umn.edu], resources: [cephclusters, cephmonclusters, cephmons], verbs: [list, watch]}
  # For the fsid of stores that an earlier cluster left.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch]}
# Where owner references are enforced, as on OpenShift, changing them takes the right to delete.
reconciler:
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
