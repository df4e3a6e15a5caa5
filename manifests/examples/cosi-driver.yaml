# Stowgate fills in the strategy. Beside Rook, apply this in the namespace of its operator.
apiVersion: ceph.rook.io/v1
kind: CephCOSIDriver
metadata:
  name: ceph-cosi-driver
spec: {}
