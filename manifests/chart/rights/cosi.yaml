# What the family takes besides the rights to read that its policies declare.
admission:
  # To find a driver that is no longer looked after.
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
# Deployments are in cosi-driver.yaml, for the driver's namespace alone.
reconciler:
  - {apiGroups: [ceph.rook.io], resources: [cephcosidrivers], verbs: [get]}
  - {apiGroups: [ceph.rook.io], resources: [cephcosidrivers/status], verbs: [patch]}
  - {apiGroups: [ceph.rook.io], resources: [cephobjectstores], verbs: [list, watch]}
