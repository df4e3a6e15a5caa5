# By chart, the values on which its model is compared with Helm.
rook-ceph:
  - {}
  - enableOBCWatchOperatorNamespace: false
    obcProvisionerNamePrefix: own
    obcAllowAdditionalConfigFields: maxSize,bucketPolicy
    enableDiscoveryDaemon: true
    csi: {enableCSIEncryption: true, enableCSIHostNetwork: false, kubeletDirPath: /k, enableRbdDriver: false, nfs: {enabled: true}}
ceph-csi-drivers:
  - {}
  - drivers:
      rbd: {name: rook-ceph.rbd.csi.ceph.com, snapshotPolicy: volumeSnapshot}
      cephfs: {snapshotPolicy: none}
      nfs: {enabled: false}
ceph-csi-rbd:
  - {}
  - storageClass: {create: true}
  - driverName: own.rbd.csi.ceph.com
    storageClass:
      create: true
      name: fast
      clusterID: main
      pool: images
      dataPool: coded
      encrypted: "true"
      objectSize: 4096
      provisionerSecret: own
      nodeStageSecretNamespace: elsewhere
      reclaimPolicy: Retain
      mountOptions: [discard]
      annotations: {a: b}
ceph-csi-cephfs:
  - storageClass: {create: true}
  - storageClass: {create: true, clusterID: main, fsName: files, pool: data, mounter: fuse, volumeNamePrefix: a}
