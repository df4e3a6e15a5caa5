# Each row is a spec that a rule denies. It is applied with the rule waived, and Rook must refuse it.
#   spec, valid   merged into a pool of three copies: the fault, and the nearest spec without it
#   says          part of what Rook's CRD, Events or log say
- {rule: pool-type-missing, kind: CephBlockPool, spec: {replicated: null}, says: either of erasurecoded or replicated}
- {rule: pool-type-conflict, kind: CephBlockPool, spec: {erasureCoded: {dataChunks: 2, codingChunks: 1}}, says: cannot be set at the same time}
- rule: pool-chunks
  kind: CephBlockPool
  spec: {replicated: null, erasureCoded: {dataChunks: 1, codingChunks: 1}}
  valid: {replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}}
  says: needs minimum value of 2
- rule: pool-isa-chunks
  kind: CephBlockPool
  spec: {replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 5, algorithm: isa}}
  valid: {replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1, algorithm: isa}}
  says: failed to set ec-profile
- rule: pool-needs-replication
  kind: CephBlockPool
  spec: {name: .nfs, replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}}
  valid: {name: .nfs}
  says: cannot be erasure coded
- rule: pool-size-unsafe
  kind: CephBlockPool
  spec: {replicated: {size: 1, requireSafeReplicaSize: true}}
  valid: {replicated: {size: 2, requireSafeReplicaSize: true}}
  says: requireSafeReplicaSize is true
- rule: pool-replicas-per-domain
  kind: CephBlockPool
  spec: {failureDomain: host, replicated: {replicasPerFailureDomain: 2, subFailureDomain: osd}}
  valid: {failureDomain: host, replicated: {replicasPerFailureDomain: 1, subFailureDomain: osd}}
  says: must be a factor
- rule: pool-sub-failure-domain
  kind: CephBlockPool
  spec: {failureDomain: host, replicated: {subFailureDomain: host}}
  valid: {failureDomain: host, replicated: {subFailureDomain: osd}}
  says: cannot be identical
- rule: pool-sub-failure-domain
  kind: CephBlockPool
  name: sub-domain-alone
  spec: {replicated: {subFailureDomain: osd}}
  valid: {crushRoot: default, replicated: {subFailureDomain: osd}}
  says: unrecognized crush sub domain
- rule: pool-compression-mode
  kind: CephBlockPool
  spec: {parameters: {compression_mode: always}}
  valid: {parameters: {compression_mode: force}}
  says: unknown compression mode
- {rule: pool-mirroring-mode, kind: CephBlockPool, spec: {mirroring: {enabled: true}}, valid: {mirroring: {enabled: false}}, says: unrecognized mirroring mode}
- rule: pool-snapshot-schedule
  kind: CephBlockPool
  spec: {mirroring: {enabled: true, mode: image, snapshotSchedules: [{startTime: "14:00:00"}]}}
  valid: {mirroring: {enabled: true, mode: image, snapshotSchedules: [{startTime: "14:00:00", interval: 24h}]}}
  says: interval cannot be empty
