apiVersion: ceph.k8s.pgc.umn.edu/v1alpha1
kind: CephCluster
metadata:
  name: main
spec:
  monImage: {registry: quay.io/ceph/ceph, tag: v20.2.4}
---
apiVersion: ceph.k8s.pgc.umn.edu/v1alpha1
kind: CephMon
metadata:
  name: main-mon.a
spec:
  clusterName: main
  id: a
  # Enough for a trial. A cluster with OSDs needs 10Gi or more.
  storage: {size: 1Gi}
---
apiVersion: ceph.k8s.pgc.umn.edu/v1alpha1
kind: CephMon
metadata:
  name: main-mon.b
spec:
  clusterName: main
  id: b
  storage: {size: 1Gi}
---
apiVersion: ceph.k8s.pgc.umn.edu/v1alpha1
kind: CephMon
metadata:
  name: main-mon.c
spec:
  clusterName: main
  id: c
  storage: {size: 1Gi}
