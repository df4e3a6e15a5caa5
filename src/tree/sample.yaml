apiVersion: v1
kind: List
items:
  - apiVersion: ceph.rook.io/v1
    kind: CephCluster
    metadata: {name: main, namespace: rook-ceph}
    spec:
      cephVersion: {image: quay.io/ceph/ceph:v19.2.3}
      dataDirHostPath: /var/lib/rook
      mon: {count: 3}
      storage: {useAllNodes: true, deviceFilter: ^sd}
  - apiVersion: ceph.rook.io/v1
    kind: CephBlockPool
    metadata: {name: copies, namespace: rook-ceph}
    spec: &copies {replicated: {size: 3}}
  - apiVersion: ceph.rook.io/v1
    kind: CephBlockPool
    metadata: {name: coded, namespace: rook-ceph}
    spec: &coded {failureDomain: rack, erasureCoded: {dataChunks: 4, codingChunks: 2}}
  - apiVersion: ceph.rook.io/v1
    kind: CephBlockPoolRadosNamespace
    metadata: {name: team, namespace: rook-ceph}
    spec: {blockPoolName: copies, clusterID: team}
  - apiVersion: ceph.rook.io/v1
    kind: CephObjectStore
    metadata: {name: s3, namespace: rook-ceph}
    spec: {metadataPool: *copies, dataPool: *coded, gateway: {port: 80, instances: 1}}
  - &class
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: block, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: rook-ceph.rbd.csi.ceph.com
    parameters: &parameters
      clusterID: rook-ceph
      pool: copies
      dataPool: coded
      csi.storage.k8s.io/provisioner-secret-name: rook-csi-rbd-provisioner
      csi.storage.k8s.io/provisioner-secret-namespace: rook-ceph
      csi.storage.k8s.io/node-stage-secret-name: rook-csi-rbd-node
      csi.storage.k8s.io/node-stage-secret-namespace: rook-ceph
  - {<<: *class, metadata: {name: fast}, parameters: {<<: *parameters, pool: copeis}}
  - {<<: *class, metadata: {name: team}, parameters: {<<: *parameters, clusterID: team}}
  - {<<: *class, metadata: {name: odd}, parameters: {<<: *parameters, pool: "a\"]<b>\e[2J\nend"}}
  - {<<: *class, metadata: {name: local}, provisioner: rancher.io/local-path, parameters: {}}
  - <<: *class
    metadata: {name: buckets}
    provisioner: rook-ceph.ceph.rook.io/bucket
    parameters: {objectStoreName: s3, objectStoreNamespace: rook-ceph}
  - &claim
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: shop}
    spec: &request {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
  - {<<: *claim, metadata: {name: data, namespace: blog}}
  - {<<: *claim, metadata: {name: shared, namespace: shop}, spec: {<<: *request, accessModes: [ReadWriteMany]}}
  - {<<: *claim, metadata: {name: stuck, namespace: shop}, spec: {<<: *request, storageClassName: fast}}
  - {<<: *claim, metadata: {name: open, namespace: shop}, spec: {<<: *request, storageClassName: "${CLASS}"}}
  - {<<: *claim, metadata: {name: cache, namespace: shop}, spec: {<<: *request, storageClassName: local}}
  - {<<: *claim, metadata: {name: legacy, namespace: shop}, spec: {<<: *request, storageClassName: "", volumeName: legacy}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: legacy}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 10Gi}
      csi:
        driver: rook-ceph.rbd.csi.ceph.com
        volumeHandle: legacy
        nodeStageSecretRef: {name: rook-csi-rbd-node, namespace: rook-ceph}
        volumeAttributes: {clusterID: rook-ceph, pool: copies, staticVolume: "true", imageFeatures: layering}
  - apiVersion: objectbucket.io/v1alpha1
    kind: ObjectBucketClaim
    metadata: {name: photos, namespace: blog}
    spec: {storageClassName: buckets, generateBucketName: photos}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web, namespace: shop}
    spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}
