# Needs Rook's CRDs. Once it exists, Stowgate refuses a change to its chunks or its type.
apiVersion: ceph.rook.io/v1
kind: CephBlockPool
metadata:
  name: archive
spec:
  failureDomain: host
  erasureCoded:
    dataChunks: 2
    codingChunks: 1
