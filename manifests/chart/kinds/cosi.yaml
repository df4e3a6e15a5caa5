# Each file here says what one family needs.
#   resources   what the webhooks match: `deletion` adds the one on DELETE, and `authorisation` the one
#               for rights. `protected` deletions fail closed. `defaults` is the condition
#               for calling the mutating one, and must hold wherever that could change anything.
#               `failOpen` writes go through while Stowgate is down, and `only` is the condition for a call
#               `deletionLabel` limits the one on DELETE to objects with that label, and `onlyDeletion` drops the others
#   holdings    the API groups whose objects a deleted Namespace or CRD may lose data with
#   protectedGroups  the same, where the deletion of a CRD fails closed
#   crds        what the hook installs, where the family is reconciled
#   admission   the rights that its rules need
#   reconciler  the further rights that its reconciler needs
resources:
  - group: ceph.rook.io
    version: v1
    plural: cephcosidrivers
    authorisation: true
    # Where a new driver runs depends on the cluster.
    defaults: >-
      request.operation == 'CREATE'
      || !(object.?spec.?deploymentStrategy.orValue('') in ['Auto', 'Always', 'Never'])
      || object.metadata.?annotations[?'stowgate.dev/driver-namespace']
      != oldObject.metadata.?annotations[?'stowgate.dev/driver-namespace']
crds: [cephcosidrivers.ceph.rook.io]
admission:
  # To see Rook's operator.
  - {apiGroups: [apps], resources: [deployments], resourceNames: [rook-ceph-operator], verbs: [list, watch]}
  # To find a driver that is no longer looked after.
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - {apiGroups: [ceph.rook.io], resources: [cephcosidrivers], verbs: [list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
# Deployments are in cosi-driver.yaml, for the driver's namespace alone.
reconciler:
  - {apiGroups: [ceph.rook.io], resources: [cephcosidrivers], verbs: [get]}
  - {apiGroups: [ceph.rook.io], resources: [cephcosidrivers/status], verbs: [patch]}
  - {apiGroups: [ceph.rook.io], resources: [cephobjectstores], verbs: [list, watch]}
