resources:
  - {group: ceph.rook.io, version: v1, plural: cephclusters, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephblockpools, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephfilesystems, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectstores, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectstoreusers, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectzones, failOpen: true, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectzonegroups, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectrealms, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephbuckettopics, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephbucketnotifications, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephblockpoolradosnamespaces, failOpen: true, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephfilesystemsubvolumegroups, failOpen: true, protected: true}
  - {group: ceph.rook.io, version: v1, plural: cephclients, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephnfses, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephrbdmirrors, failOpen: true}
  - {group: ceph.rook.io, version: v1, plural: cephfilesystemmirrors, failOpen: true}
protectedGroups: [ceph.rook.io, objectbucket.io]
admission:
  - {apiGroups: [""], resources: [nodes, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], resourceNames: [rook-ceph-operator], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents], verbs: [list, watch]}
  - {apiGroups: [csi.ceph.io], resources: [clientprofiles], verbs: [list, watch]}
  - {apiGroups: [objectbucket.io], resources: [objectbucketclaims], verbs: [list, watch]}
  - apiGroups: [ceph.rook.io]
    resources:
      - cephclusters
      - cephblockpools
      - cephfilesystems
      - cephobjectstores
      - cephblockpoolradosnamespaces
      - cephbucketnotifications
      - cephbuckettopics
      - cephclients
      - cephfilesystemmirrors
      - cephfilesystemsubvolumegroups
      - cephnfses
      - cephobjectrealms
      - cephobjectstoreusers
      - cephobjectzonegroups
      - cephobjectzones
      - cephrbdmirrors
    verbs: [list, watch]
