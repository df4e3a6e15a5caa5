# Changes to a working chain. `base` is block, files, static-block or static-files, and `then` is restore, clone or grow.
# The other keys are merged into the object of that name. A row without `draws` must work, and draw nothing.
# With it, the row must draw that finding, and fail with an error that has the text of `says`.

# What works.
- {base: block, class: {parameters: {dataPool: coded}}}
- {base: block, class: {parameters: {imageFeatures: "layering,exclusive-lock,object-map,fast-diff,deep-flatten"}}}
- {base: block, class: {parameters: {imageFeatures: null}}}
- {base: block, class: {parameters: {stripeUnit: "65536", stripeCount: "4", objectSize: "4194304"}}}
- {base: block, class: {parameters: {objectSize: "33554432"}}}
- {base: block, class: {parameters: {mapOptions: "krbd:lock_on_read;nbd:try-netlink", unmapOptions: force}}}
- {base: block, class: {parameters: {mkfsOptions: "-m0 -Enodiscard", volumeNamePrefix: own-}}}
- {base: block, class: {parameters: {mkfsOptions: "-K -b size=4096", csi.storage.k8s.io/fstype: xfs}}}
- {base: block, class: {parameters: {csi.storage.k8s.io/fstype: xfs}, mountOptions: [discard]}}
- {base: block, class: {parameters: {encrypted: "false", encryptionType: luks}}}
- {base: block, class: {mountOptions: [nobarrier, noatime]}}
- {base: block, then: restore, copy: {spec: {resources: {requests: {storage: 400Mi}}}}}
- {base: block, then: clone, copyClass: {parameters: {dataPool: coded}}}
- {base: block, secret: {adminID: null, adminKey: null}}
- {base: block, secret: {userKey: "<key>\n"}}
- {base: block, pod: {spec: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}}
- {base: files, class: {parameters: {pool: files-data0, mounter: fuse}}}
- {base: files, class: {parameters: {clusterID: team}}}
- {base: files, class: {parameters: {backingSnapshot: "false"}, mountOptions: [noatime]}}
- {base: files, claim: {spec: {accessModes: [ReadWriteMany]}}}
- {base: files, then: restore, copy: {spec: {accessModes: [ReadOnlyMany]}}}
- {base: files, then: clone}
- {base: files, secret: {}}
- {base: files, pod: {spec: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}}
- {base: static-block}
- {base: static-block, volume: {spec: {csi: {volumeAttributes: {imageFeatures: null}}}}}
- {base: static-block, volume: {spec: {accessModes: [ReadWriteOnce, ReadWriteMany]}}}
- {base: static-files}
- {base: static-files, secret: {adminID: null, adminKey: null}}

# Classes.
- {base: block, class: {parameters: {pool: ""}}, draws: deny class-parameter-refused, says: empty pool}
- {base: block, class: {parameters: {dataPool: ""}}, draws: deny class-parameter-refused, says: empty datapool}
- {base: block, class: {parameters: {volumeNamePrefix: ""}}, draws: deny class-parameter-refused, says: empty volume name}
- {base: block, class: {parameters: {imageFeatures: ""}}, draws: deny class-parameter-refused, says: empty imageFeatures}
- {base: block, class: {parameters: {imageFeatures: "layering, exclusive-lock"}}, draws: deny class-parameter-refused, says: invalid feature}
- {base: block, class: {parameters: {imageFeatures: "layering,fast-diff"}}, draws: deny class-parameter-refused, says: requires}
- {base: block, class: {parameters: {stripeUnit: "4096"}}, draws: deny class-parameter-refused, says: stripeCount}
- {base: block, class: {parameters: {stripeUnit: 64K, stripeCount: "4"}}, draws: deny class-parameter-refused, says: stripeUnit}
- {base: block, class: {parameters: {stripeUnit: "100000", stripeCount: "4"}}, draws: deny class-parameter-refused, says: failed to create}
- {base: block, class: {parameters: {stripeUnit: "8388608", stripeCount: "4"}}, draws: warn class-parameter-refused, says: failed to create}
- {base: block, class: {parameters: {objectSize: 4M}}, draws: deny class-parameter-refused, says: objectSize}
- {base: block, class: {parameters: {objectSize: "1024"}}, draws: deny class-parameter-refused, says: failed to create}
- {base: block, class: {parameters: {objectSize: "67108864"}}, draws: deny class-parameter-refused, says: failed to create}
- {base: block, class: {parameters: {encrypted: "yes"}}, draws: deny class-parameter-refused, says: ParseBool}
- {base: block, class: {parameters: {encrypted: "true", encryptionType: luks}}, draws: deny class-parameter-refused, says: encryption type}
- {base: block, class: {parameters: {encrypted: "true"}}, draws: warn class-secret-unknown, says: encryption passphrase}
- {base: block, class: {parameters: {mapOptions: "rbd:lock_on_read"}}, draws: deny class-parameter-refused, says: unknown mounter}
- {base: block, class: {parameters: {mapOptions: "crush_location=host:a"}}, draws: deny class-parameter-refused, says: unknown mounter}
- {base: block, class: {parameters: {mkfsOptions: "-b size=4096"}}, draws: warn class-parameter-refused, says: exit status}
- {base: block, class: {parameters: {mkfsOptions: "-m0", csi.storage.k8s.io/fstype: xfs}}, draws: warn class-parameter-refused, says: exit status}
- {base: block, class: {parameters: {mkfsOptions: "-Enodiscard", csi.storage.k8s.io/fstype: xfs}}, draws: warn class-parameter-refused, says: exit status}
- {base: block, class: {parameters: {mkfsOptions: "-m0  -Enodiscard"}}, draws: warn class-parameter-refused, says: exit status}
- {base: block, class: {parameters: {csi.storage.k8s.io/fstype: ext5}}, draws: warn class-parameter-refused, says: executable file not found}
- {base: block, class: {parameters: {fsType: ext4, csi.storage.k8s.io/fstype: ext4}}, draws: deny class-parameter-refused, says: both}
- {base: block, class: {parameters: {csi.storage.k8s.io/snapshotter-secret-name: a}}, draws: deny class-parameter-refused, says: unknown parameter}
- {base: block, class: {parameters: {csi.storage.k8s.io/fsType: xfs}}, draws: deny class-parameter-refused, says: unknown parameter}
- {base: block, class: {parameters: {csi.storage.k8s.io/node-stage-secret-namespace: "${pvc.name}"}}, draws: deny class-parameter-refused, says: invalid tokens}
- {base: block, class: {parameters: {pool: coded}}, draws: deny class-pool-erasure-coded, says: not supported}
- {base: block, class: {parameters: {pool: absent}}, draws: warn link-target-missing, says: pool not found}
- {base: block, class: {parameters: {pool: null}}, draws: warn class-parameter-missing, says: pool}
- {base: block, class: {parameters: {clusterID: b9127830-b0cc-4e34-aa47-9d1a2e9949a1}}, draws: warn class-cluster-unknown, says: missing configuration}
- {base: block, class: {parameters: {csi.storage.k8s.io/node-stage-secret-name: absent}}, draws: warn class-secret-unknown, says: not found}
- {base: block, class: {parameters: {csi.storage.k8s.io/node-stage-secret-name: null, csi.storage.k8s.io/node-stage-secret-namespace: null}}, draws: warn class-secret-missing, says: secrets}
- {base: block, class: {parameters: {csi.storage.k8s.io/fstype: xfs}, mountOptions: [nobarrier]}, draws: warn class-mount-option, says: mount failed}
- {base: block, class: {mountOptions: [nouuid]}, draws: warn class-mount-option, says: mount failed}
- {base: block, class: {mountOptions: [ro]}, draws: warn class-mount-option, says: read-only}
- {base: files, class: {parameters: {pool: ""}}, draws: deny class-parameter-refused, says: cannot be empty}
- {base: files, class: {parameters: {kernelMountOptions: ""}}, draws: deny class-parameter-refused, says: cannot be empty}
- {base: files, class: {parameters: {mounter: ceph-fuse}}, draws: deny class-parameter-refused, says: unknown mounter}
- {base: files, class: {parameters: {backingSnapshot: "yes"}}, draws: deny class-parameter-refused, says: backingSnapshot}
- {base: files, class: {parameters: {volumeNamePrefix: team/}}, draws: warn class-parameter-refused, says: rpc error}
- {base: files, class: {parameters: {encrypted: "false"}}, draws: warn class-parameter-ignored, says: encryption passphrase}
- {base: files, class: {parameters: {pool: data0}}, draws: warn class-data-pool, says: pool}
- {base: files, class: {parameters: {fsName: absent}}, draws: warn link-target-missing, says: not found}
- {base: files, class: {parameters: {mounter: fuse}, mountOptions: [discard]}, draws: warn class-mount-option, says: fuse}

# Secrets.
- {base: block, secret: {userID: null, userKey: null}, draws: warn secret-key-missing, says: userID}
- {base: block, secret: {userID: "admin\n"}, draws: warn secret-value, says: rados}
- {base: block, secret: {userID: client.admin}, draws: warn secret-value, says: rados}
- {base: block, secret: {userKey: <key in base64>}, draws: warn secret-value, says: rados}
- {base: files, secret: {adminID: "admin\n", userID: "admin\n"}, draws: warn secret-value, says: rados}
- {base: static-files, secret: {userID: null, userKey: null}, draws: warn secret-key-missing, says: userID}

# Claims and pods.
- {base: block, claim: {spec: {accessModes: [ReadWriteMany]}}, draws: deny claim-mode, says: multi node}
- {base: block, claim: {spec: {accessModes: [ReadOnlyMany]}}, draws: deny claim-mode, says: readOnly}
- {base: block, claim: {spec: {resources: {requests: {storage: "10"}}}}, class: {parameters: {csi.storage.k8s.io/fstype: xfs}}, draws: warn claim-size, says: exit status}
- {base: block, claim: {spec: {resources: {requests: {storage: 100Mi}}}}, class: {parameters: {csi.storage.k8s.io/fstype: xfs}}, draws: warn claim-size, says: exit status}
- {base: block, claim: {spec: {volumeMode: Block}}, draws: warn workload-volume-mode, says: volumeMode}
- {base: block, pod: {spec: {securityContext: {runAsUser: 1000}}}, draws: warn workload-cannot-write, says: Permission denied}
- {base: files, pod: {spec: {securityContext: {runAsUser: 1000}}}, draws: warn workload-cannot-write, says: Permission denied}
- {base: files, claim: {spec: {volumeMode: Block}}, draws: warn claim-mode, says: block volume}
- {base: files, class: {parameters: {backingSnapshot: "true"}}, draws: warn claim-source, says: requires snapshot}
- {base: block, then: grow, class: {allowVolumeExpansion: false}, draws: warn claim-cannot-grow, says: resize}
- base: block
  then: grow
  class: {parameters: {csi.storage.k8s.io/controller-expand-secret-name: null, csi.storage.k8s.io/controller-expand-secret-namespace: null}}
  draws: warn claim-cannot-grow
  says: secret

# Snapshots and copies.
- {base: block, then: restore, copy: {spec: {resources: {requests: {storage: 300Mi}}}}, draws: deny claim-source, says: less than}
- {base: block, then: restore, copy: {spec: {volumeMode: Block}}, draws: deny claim-source, says: mode}
- {base: block, then: clone, copy: {spec: {resources: {requests: {storage: 300Mi}}}}, draws: warn claim-source, says: greater than}
- {base: block, then: clone, copy: {spec: {volumeMode: Block}}, draws: deny claim-source, says: volume mode}
- {base: block, then: restore, secret: {encryptionPassphrase: a}, copyClass: {parameters: {encrypted: "true"}}, draws: warn claim-source, says: encrypted}
- {base: block, then: restore, class: {parameters: {imageFeatures: exclusive-lock}}, draws: warn snapshot-source, says: snapshot}
- {base: files, then: restore, snapshotClass: {parameters: {clusterID: team}}, draws: warn snapshot-class, says: not matching}
- {base: block, then: restore, snapshotClass: {parameters: {snapshotNamePrefix: ""}}, draws: deny class-parameter-refused, says: empty snapshot name}
- {base: block, then: restore, snapshotClass: {parameters: {csi.storage.k8s.io/provisioner-secret-name: a}}, draws: deny class-parameter-refused, says: unknown parameter}
- {base: block, then: restore, snapshotClass: {driver: rook-ceph.cephfs.csi.ceph.com}, draws: warn snapshot-class, says: ""}
- {base: block, then: restore, snapshot: {spec: {volumeSnapshotClassName: null}}, draws: warn snapshot-class, says: default snapshot class}
- {base: files, then: clone, copyClass: {parameters: {fsName: other}}, draws: warn claim-source, says: rpc error}
- {base: files, then: clone, copyClass: {parameters: {clusterID: team}}, draws: warn claim-source, says: rpc error}
- {base: files, then: restore, copyClass: {parameters: {fsName: other}}, draws: warn claim-source, says: rpc error}
- {base: files, then: restore, copyClass: {parameters: {backingSnapshot: "true"}}, draws: warn claim-source, says: read-only}
- {base: static-block, then: restore, draws: warn snapshot-source, says: snapshot}

# Volumes written by hand.
- {base: static-block, volume: {spec: {csi: {volumeAttributes: {staticVolume: null}}}}, draws: deny volume-not-static, says: MountDevice failed}
- {base: static-files, volume: {spec: {csi: {volumeAttributes: {staticVolume: null}}}}, draws: deny volume-not-static, says: monitors}
- base: static-files
  volume: {spec: {csi: {volumeHandle: 0001-0009-rook-ceph-0000000000000001-d7923d1d-c0d5-46ad-8389-bab21c1ba719-<name>, volumeAttributes: {staticVolume: null}}}}
  draws: deny volume-not-static
  says: monitors
- {base: static-files, volume: {spec: {csi: {volumeAttributes: {staticVolume: null, monitors: 127.0.0.1}}}}, draws: warn volume-static-incomplete, says: provisionVolume}
- {base: static-files, volume: {spec: {csi: {volumeAttributes: {rootPath: null}}}}, draws: warn volume-static-incomplete, says: rootPath}
- {base: static-files, volume: {spec: {csi: {volumeAttributes: {rootPath: volumes/team}}}}, draws: warn volume-static-unfit, says: fuse}
- {base: static-files, volume: {spec: {csi: {volumeAttributes: {mounter: ceph-fuse}}}}, draws: deny class-parameter-refused, says: unknown mounter}
- {base: static-block, volume: {spec: {csi: {nodeStageSecretRef: null}}}, draws: warn volume-static-incomplete, says: secrets}
- {base: static-block, volume: {spec: {csi: {volumeHandle: copies/<name>}}}, draws: warn volume-handle-slash, says: not found}
- {base: static-block, volume: {spec: {csi: {volumeHandle: 0001-0009-rook-ceph-0000000000000002-2ad95fc6-d10a-43bc-baef-ccf6c77345d3}}}, draws: warn volume-static-unfit, says: not found}
- {base: static-block, volume: {spec: {csi: {volumeAttributes: {pool: coded}}}}, draws: deny class-pool-erasure-coded, says: not found}
- {base: static-block, volume: {spec: {accessModes: [ReadWriteMany]}}, claim: {spec: {accessModes: [ReadWriteMany]}}, draws: warn volume-static-unfit, says: RWX}
- {base: static-block, claim: {spec: {resources: {requests: {storage: 1Gi}}}}, draws: warn claim-volume-mismatch, says: too small}
- {base: static-block, claim: {spec: {storageClassName: other}}, draws: warn claim-volume-mismatch, says: storageClassName}
- {base: static-files, claim: {spec: {accessModes: [ReadWriteMany]}}, draws: warn claim-volume-mismatch, says: accessMode}
