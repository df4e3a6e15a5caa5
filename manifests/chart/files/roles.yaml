# The rights that belong to no family. Those that do are under kinds/ and rights/.
common:
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
lease:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowgate], verbs: [get, patch]}
deployments:
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
fixedUsers:
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [nonroot-v2], verbs: [use]}
cosiDriver:
  - apiGroups: [objectstorage.k8s.io]
    resources:
      - buckets
      - buckets/status
      - bucketaccesses
      - bucketaccesses/status
      - bucketclaims
      - bucketclaims/status
      - bucketaccessclasses
      - bucketaccessclasses/status
    verbs: [get, list, watch, update, create, delete]
  # The sidecar reads the class of a bucket that already exists.
  - {apiGroups: [objectstorage.k8s.io], resources: [bucketclasses], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, update, create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, update, create, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch, update]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch, update]}
