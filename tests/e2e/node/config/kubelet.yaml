apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /run/pki/ca.crt}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
volumePluginDir: /var/lib/kubelet/volumeplugins
# A renewed Secret reaches its pods within seconds, where the default takes over a minute.
syncFrequency: 5s
# An image that was collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
  nodefs.available: 0%
  nodefs.inodesFree: 0%
  imagefs.available: 0%
