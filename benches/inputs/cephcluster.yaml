# A production-sized cluster that draws no finding. Its update makes a review of about 14 KB.
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: rook-ceph, namespace: default}
spec:
  cephVersion: {image: "quay.io/ceph/ceph:v19.2.3", allowUnsupported: false}
  dataDirHostPath: /var/lib/rook
  mon: {count: 3, allowMultiplePerNode: false}
  mgr:
    count: 2
    modules: [{name: pg_autoscaler, enabled: true}, {name: balancer, enabled: true}]
  dashboard: {enabled: true, ssl: true, port: 8443}
  monitoring: {enabled: true, interval: 15s}
  network:
    provider: host
    addressRanges: {public: [192.0.2.0/24], cluster: [198.51.100.0/24]}
    connections: {requireMsgr2: true, encryption: {enabled: true}}
  resources:
    mon: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
    mgr: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 1Gi}}
    osd: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 8Gi}}
  placement:
    all:
      tolerations: [{key: example.com/storage, operator: Exists, effect: NoSchedule}]
  priorityClassNames: {mon: system-node-critical, osd: system-node-critical, mgr: system-cluster-critical}
  storage:
    useAllNodes: false
    useAllDevices: false
    nearFullRatio: 0.8
    config: {encryptedDevice: "true", osdsPerDevice: "1"}
    nodes:
      - {name: node-0, devices: [{name: nvme0n1}, {name: nvme1n1}]}
      - {name: node-1, devices: [{name: nvme0n1}, {name: nvme1n1}]}
      - {name: node-2, devices: [{name: nvme0n1}, {name: nvme1n1}]}
  disruptionManagement: {managePodBudgets: true, osdMaintenanceTimeout: 20}
  logCollector: {enabled: true, periodicity: weekly, maxLogSize: 200M}
  crashCollector: {disable: false, daysToRetain: 30}
  healthCheck:
    daemonHealth:
      mon: {interval: 30s, timeout: 10m}
      osd: {interval: 1m}
      status: {interval: 1m}
    livenessProbe: {mon: {disabled: false}, mgr: {disabled: false}, osd: {disabled: false}}
  cephConfig:
    global: {osd_pool_default_size: "3", osd_pool_default_min_size: "2", mon_max_pg_per_osd: "300"}
