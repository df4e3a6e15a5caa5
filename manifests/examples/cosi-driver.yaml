# Stowgate fills in the strategy, and runs the driver in its own namespace.
apiVersion: ceph.rook.io/v1
kind: CephCOSIDriver
metadata:
  name: ceph-cosi-driver
spec: {}
