# What the family takes besides the rights to read that its policies declare.
reconciler:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [misf.ibm.com], resources: [managedfusionofferings], verbs: [get, patch]}
  - {apiGroups: [misf.ibm.com], resources: [managedfusionofferings/status], verbs: [patch]}
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups, catalogsources, subscriptions]
    verbs: [list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups, catalogsources, subscriptions]
    resourceNames: [managed-fusion-offering-og, managed-fusion-offering-catalog, managed-fusion-offering]
    verbs: [get, create, patch, delete]
  - {apiGroups: [operators.coreos.com], resources: [clusterserviceversions], verbs: [patch, delete]}
  - {apiGroups: [ocs.openshift.io], resources: [storageclassclaims], verbs: [list, watch]}
  - apiGroups: [ocs.openshift.io]
    resources: [storageclients, storageclassclaims]
    resourceNames: [ocs-storageclient, ocs-storagecluster-ceph-rbd, ocs-storagecluster-cephfs]
    verbs: [get, create, patch, delete]
  # To give a restored client its id back.
  - {apiGroups: [ocs.openshift.io], resources: [storageclients/status], resourceNames: [ocs-storageclient], verbs: [patch]}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [managed-fusion-offering-consumer]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [csi-kms-connection-details, managed-fusion-offering-anchor]
    verbs: [get, list, watch, create, patch, delete]
  - {apiGroups: [""], resources: [secrets], resourceNames: [managed-fusion-offering-ticket], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch]}
