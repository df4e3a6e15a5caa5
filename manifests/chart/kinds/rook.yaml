resources:
  - {group: ceph.rook.io, version: v1, plural: cephclusters, deletion: true}
  - {group: ceph.rook.io, version: v1, plural: cephblockpools, deletion: true}
  - {group: ceph.rook.io, version: v1, plural: cephfilesystems, deletion: true}
  - {group: ceph.rook.io, version: v1, plural: cephobjectstores, deletion: true}
admission:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - apiGroups: [ceph.rook.io]
    resources:
      - cephclusters
      - cephblockpools
      - cephfilesystems
      - cephobjectstores
      # What a deletion would wait for.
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
