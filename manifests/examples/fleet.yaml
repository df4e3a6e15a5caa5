apiVersion: cluster.kurator.dev/v1alpha1
kind: AttachedCluster
metadata:
  name: east
spec:
  kubeconfig:
    name: east-kubeconfig # a Secret with the key `value`, which Flux reads
---
apiVersion: cluster.kurator.dev/v1alpha1
kind: AttachedCluster
metadata:
  name: west
spec:
  kubeconfig:
    name: west-kubeconfig
---
apiVersion: fleet.kurator.dev/v1alpha1
kind: Fleet
metadata:
  name: edge
spec:
  clusters:
    - {kind: AttachedCluster, name: east}
    - {kind: AttachedCluster, name: west}
  plugin:
    distributedStorage:
      storage:
        storage:
          nodes: [{name: storage-1}, {name: storage-2}, {name: storage-3}]
          devices: [{name: sdb}]
