# Generated from manifests/chart by `make generate`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-monitors
rules:
  - {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]}
  - {"apiGroups": ["ceph.k8s.pgc.umn.edu"], "resources": ["cephclusters"], "verbs": ["get", "patch"]}
  - {"apiGroups": ["ceph.k8s.pgc.umn.edu"], "resources": ["cephmonclusters"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": ["ceph.k8s.pgc.umn.edu"], "resources": ["cephmons"], "verbs": ["get", "patch"]}
  - {"apiGroups": ["ceph.k8s.pgc.umn.edu"], "resources": ["cephclusters/status", "cephmonclusters/status", "cephmons/status"], "verbs": ["patch"]}
  - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list", "watch", "create", "patch"]}
  - {"apiGroups": [""], "resources": ["configmaps", "services"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["get", "create", "delete"]}
  - {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list", "watch", "create", "delete"]}
  - {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-monitors
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-reconcile-monitors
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
  name: stowgate-reconcile-monitors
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
  name: stowgate-reconcile-monitors
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-reconcile-monitors
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
