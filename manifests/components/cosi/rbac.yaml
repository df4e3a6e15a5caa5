# Generated from manifests/chart by `make generate`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-cosi
rules:
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephcosidrivers"], "verbs": ["get"]}
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephcosidrivers/status"], "verbs": ["patch"]}
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephobjectstores"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-reconcile-cosi
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-reconcile-cosi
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
  name: stowgate-reconcile-cosi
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
  name: stowgate-reconcile-cosi
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-reconcile-cosi
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: objectstorage-provisioner
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: cosi-driver-ceph
    app.kubernetes.io/component: driver-ceph
    app.kubernetes.io/part-of: container-object-storage-interface
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-objectstorage-provisioner
rules:
  - {"apiGroups": ["objectstorage.k8s.io"], "resources": ["buckets", "buckets/status", "bucketaccesses", "bucketaccesses/status", "bucketclaims", "bucketclaims/status", "bucketaccessclasses", "bucketaccessclasses/status"], "verbs": ["get", "list", "watch", "update", "create", "delete"]}
  - {"apiGroups": ["objectstorage.k8s.io"], "resources": ["bucketclasses"], "verbs": ["get"]}
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "watch", "update", "create", "delete"]}
  - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "update", "create", "delete"]}
  - {"apiGroups": [""], "resources": ["events"], "verbs": ["create", "patch", "update"]}
  - {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch", "update"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-objectstorage-provisioner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-objectstorage-provisioner
subjects:
  - kind: ServiceAccount
    name: objectstorage-provisioner
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-cosi
  namespace: stowgate-system
rules:
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch", "create", "patch", "delete"]}
  - {"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-cosi
  namespace: stowgate-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stowgate-cosi
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
