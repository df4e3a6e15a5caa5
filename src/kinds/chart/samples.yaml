# Values on which the model is compared with Helm. A name that begins with "broken" cannot be installed.
defaults: {}
overrides:
  clusterName: main
  operatorNamespace: operator
  configOverride: "[global]\nosd_pool_default_size = 2\n"
  monitoring: {enabled: true, interval: 20s}
  cephImage: {tag: v19.2.1, allowUnsupported: true}
  cephClusterMetadata: {annotations: {stowgate.dev/allow: a}}
  cephClusterSpec:
    mon: {count: 5}
    resources: {osd: {limits: null}}
    storage: {useAllNodes: false, nodes: [{name: a}]}
external:
  cephClusterSpec: {external: {enable: true}}
  cephBlockPools: []
  cephFileSystems: []
  cephObjectStores: []
own lists:
  csiDriverNamePrefix: site
  cephBlockPoolsVolumeSnapshotClass: {enabled: true, parameters: {a: b}}
  cephFileSystemVolumeSnapshotClass: {enabled: true, name: files, deletionPolicy: Retain}
  cephBlockPools:
    - name: fast
      spec: {replicated: {size: 2}}
      storageClass:
        enabled: true
        name: fast
        isDefault: true
        reclaimPolicy: Retain
        allowVolumeExpansion: false
        mountOptions: [discard]
        parameters: {imageFeatures: layering, csi.storage.k8s.io/node-stage-secret-namespace: "{{ .Release.Namespace }}"}
    - {name: unused, spec: {replicated: {size: 3}}, storageClass: {enabled: false}}
  cephFileSystems:
    - name: files
      spec: {dataPools: [{name: bulk, replicated: {size: 3}}]}
      storageClass: {enabled: true, name: files, pool: bulk}
  cephObjectStores:
    - {name: s3, spec: {gateway: {port: 80}}, storageClass: {enabled: true, name: buckets}, ingress: {enabled: false}}
store without ingress:
  cephObjectStores: [{name: s3, spec: {gateway: {port: 80}}, storageClass: {enabled: false}}]
multisite:
  cephObjectRealms: [{name: realm, spec: {defaultRealm: true}}]
  cephObjectZoneGroups: [{name: group, spec: {realm: realm}}]
  cephObjectZones: [{name: zone, spec: {zoneGroup: group}}]
erasure coding:
  cephECBlockPools:
    - name: coded
      spec: {metadataPool: {replicated: {size: 3}}, dataPool: {erasureCoded: {dataChunks: 2, codingChunks: 1}}}
      parameters: {clusterID: storage, imageFormat: "2", imageFeatures: layering}
      storageClass: {enabled: true, name: coded, allowVolumeExpansion: true, reclaimPolicy: Delete}
labels, which some versions cannot render:
  cephBlockPools: [{name: a, spec: {}, storageClass: {enabled: true, name: a, labels: {a: b}}}]
broken list: {cephBlockPools: none}
broken pool without a name: {cephBlockPools: [{spec: {}, storageClass: {enabled: false}}]}
broken pool without a class: {cephBlockPools: [{name: a, spec: {}}]}
broken filesystem without a class: {cephFileSystems: [{name: a, spec: {}}]}
broken store without a class: {cephObjectStores: [{name: a, spec: {}}]}
broken class without a name: {cephBlockPools: [{name: a, spec: {}, storageClass: {enabled: true}}]}
broken coded pool without parameters:
  cephECBlockPools: [{name: a, spec: {}, storageClass: {enabled: true, name: a}}]
broken coded pool without a class: {cephECBlockPools: [{name: a, spec: {}}]}
