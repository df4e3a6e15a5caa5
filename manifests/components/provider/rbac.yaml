# Generated from manifests/chart by `make generate`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-provider
rules:
  - {"apiGroups": ["dataprotection.kubeblocks.io", "storage.kubeblocks.io"], "resources": ["storageproviders"], "verbs": ["get", "patch"]}
  - {"apiGroups": ["dataprotection.kubeblocks.io", "storage.kubeblocks.io"], "resources": ["storageproviders/status"], "verbs": ["patch"]}
  - {"apiGroups": ["storage.k8s.io"], "resources": ["csidrivers"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-provider
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-reconcile-provider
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
  name: stowgate-reconcile-provider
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
  name: stowgate-reconcile-provider
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-reconcile-provider
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
