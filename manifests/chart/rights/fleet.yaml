# What the family takes besides the rights to read that its policies declare.
reconciler:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [fleet.kurator.dev], resources: [fleets], verbs: [get, patch]}
  - {apiGroups: [fleet.kurator.dev], resources: [fleets/status], verbs: [patch]}
  - {apiGroups: [cluster.kurator.dev], resources: [attachedclusters, clusters], verbs: [list, watch]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, create, patch, delete]}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [helmrepositories]
    verbs: [get, list, watch, create, patch, delete]
  # Each Fleet's anchor. Where owner references are enforced, as on OpenShift, changing them takes the right to delete.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
