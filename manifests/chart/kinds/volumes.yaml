# The conditions keep Stowgate out of ordinary writes. `check` and `audit` judge what they leave out.
resources:
  - group: storage.k8s.io
    version: v1
    plural: storageclasses
    scope: Cluster
    failOpen: true
    only: object.provisioner.contains('ceph') || object.provisioner.contains('rook')
  - group: snapshot.storage.k8s.io
    version: v1
    plural: volumesnapshotclasses
    scope: Cluster
    failOpen: true
    only: object.driver.contains('ceph') || object.driver.contains('rook')
  - version: v1
    plural: persistentvolumeclaims
    operations: CREATE
    failOpen: true
    deletionLabel: ceph.rook.io/DeviceSet
    only: >-
      object.spec.?volumeName.orValue('') == '' && !has(object.spec.selector)
      && (has(object.spec.dataSource) || object.spec.accessModes.exists(mode, mode.endsWith('Many')))
  - version: v1
    plural: persistentvolumes
    scope: Cluster
    failOpen: true
    # A provisioner names a volume after its claim's uid, which a copy under another name is not.
    only: >-
      object.spec.?csi.?driver.orValue('').endsWith('.csi.ceph.com')
      && (request.operation == 'UPDATE'
      ? object.spec.persistentVolumeReclaimPolicy == 'Delete' && oldObject.spec.persistentVolumeReclaimPolicy != 'Delete'
      : !('pv.kubernetes.io/provisioned-by' in object.metadata.?annotations.orValue({}))
      || object.spec.persistentVolumeReclaimPolicy == 'Delete'
      && !object.metadata.name.endsWith(object.spec.?claimRef.?uid.orValue('/')))
  - version: v1
    plural: configmaps
    failOpen: true
    only: request.?name.orValue('') in ['rook-config-override', 'rook-ceph-operator-config']
  - group: objectstorage.k8s.io
    version: v1alpha1
    plural: bucketclasses
    scope: Cluster
    failOpen: true
    only: object.driverName.endsWith('ceph.objectstorage.k8s.io')
  - group: objectstorage.k8s.io
    version: v1alpha1
    plural: bucketaccessclasses
    scope: Cluster
    failOpen: true
    only: object.driverName.endsWith('ceph.objectstorage.k8s.io')
  - {group: objectbucket.io, version: v1alpha1, plural: objectbucketclaims, failOpen: true}
  - {group: csi.ceph.io, version: v1, plural: drivers, failOpen: true, deletion: true}
  - {group: csi.ceph.io, version: v1, plural: clientprofiles, onlyDeletion: true}
  - {group: csi.ceph.io, version: v1, plural: operatorconfigs, failOpen: true}
holdings: [csi.ceph.io, snapshot.storage.k8s.io]
admission:
  # RBAC cannot narrow this by label. Only the claims that OSDs mount are kept.
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [rook-ceph-operator-config], verbs: [list, watch]}
  # For the gauge of findings.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [rook-config-override], verbs: [list]}
  - {apiGroups: [objectstorage.k8s.io], resources: [bucketclasses, bucketaccessclasses], verbs: [list]}
  - {apiGroups: [csi.ceph.io], resources: [operatorconfigs], verbs: [list]}
  # What the rules read.
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [list, watch]}
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotclasses, volumesnapshots, volumesnapshotcontents]
    verbs: [list, watch]
  - {apiGroups: [objectbucket.io], resources: [objectbucketclaims], verbs: [list, watch]}
  - {apiGroups: [csi.ceph.io], resources: [drivers, clientprofiles], verbs: [list, watch]}
  - apiGroups: [ceph.rook.io]
    resources:
      - cephclusters
      - cephblockpools
      - cephblockpoolradosnamespaces
      - cephclients
      - cephfilesystems
      - cephfilesystemsubvolumegroups
      - cephobjectstores
      - cephobjectstoreusers
    verbs: [list, watch]
