# Generated from manifests/chart by `make generate`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-offering
rules:
  - {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]}
  - {"apiGroups": ["misf.ibm.com"], "resources": ["managedfusionofferings"], "verbs": ["get", "patch"]}
  - {"apiGroups": ["misf.ibm.com"], "resources": ["managedfusionofferings/status"], "verbs": ["patch"]}
  - {"apiGroups": ["operators.coreos.com"], "resources": ["operatorgroups", "catalogsources", "subscriptions"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["operators.coreos.com"], "resourceNames": ["managed-fusion-offering-og", "managed-fusion-offering-catalog", "managed-fusion-offering"], "resources": ["operatorgroups", "catalogsources", "subscriptions"], "verbs": ["get", "create", "patch", "delete"]}
  - {"apiGroups": ["operators.coreos.com"], "resources": ["clusterserviceversions"], "verbs": ["patch", "delete"]}
  - {"apiGroups": ["ocs.openshift.io"], "resources": ["storageclassclaims"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ocs.openshift.io"], "resourceNames": ["ocs-storageclient", "ocs-storagecluster-ceph-rbd", "ocs-storagecluster-cephfs"], "resources": ["storageclients", "storageclassclaims"], "verbs": ["get", "create", "patch", "delete"]}
  - {"apiGroups": ["ocs.openshift.io"], "resourceNames": ["ocs-storageclient"], "resources": ["storageclients/status"], "verbs": ["patch"]}
  - {"apiGroups": [""], "resourceNames": ["managed-fusion-offering-consumer"], "resources": ["secrets"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": [""], "resourceNames": ["csi-kms-connection-details", "managed-fusion-offering-anchor"], "resources": ["configmaps"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": [""], "resourceNames": ["managed-fusion-offering-ticket"], "resources": ["secrets"], "verbs": ["list", "watch"]}
  - {"apiGroups": [""], "resources": ["persistentvolumes"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-offering
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-reconcile-offering
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-offering
  namespace: stowgate-system
rules:
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create"]}
  - {"apiGroups": ["coordination.k8s.io"], "resourceNames": ["stowgate"], "resources": ["leases"], "verbs": ["get", "patch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-offering
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-reconcile-offering
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
