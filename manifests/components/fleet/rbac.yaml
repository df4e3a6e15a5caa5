# Generated from manifests/chart by `make generate`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-fleet
rules:
  - {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]}
  - {"apiGroups": ["fleet.kurator.dev"], "resources": ["fleets"], "verbs": ["get", "patch"]}
  - {"apiGroups": ["fleet.kurator.dev"], "resources": ["fleets/status"], "verbs": ["patch"]}
  - {"apiGroups": ["cluster.kurator.dev"], "resources": ["attachedclusters", "clusters"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["helm.toolkit.fluxcd.io"], "resources": ["helmreleases"], "verbs": ["get", "create", "patch", "delete"]}
  - {"apiGroups": ["source.toolkit.fluxcd.io"], "resources": ["helmrepositories"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-fleet
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-reconcile-fleet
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
  name: stowgate-reconcile-fleet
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
  name: stowgate-reconcile-fleet
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-reconcile-fleet
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
