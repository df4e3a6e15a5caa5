# Generated from manifests/chart by `make generate`.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowgate
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate
rules:
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "verbs": ["get", "list", "watch"]}
  - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}
  - {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-cosi
rules:
  - {"apiGroups": ["apps"], "resourceNames": ["rook-ceph-operator"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephcosidrivers"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list"]}
  - {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-fleet
rules:
  - {"apiGroups": ["apps"], "resourceNames": ["kurator-fleet-manager"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["cluster.kurator.dev"], "resources": ["attachedclusters"], "verbs": ["list"]}
  - {"apiGroups": ["fleet.kurator.dev"], "resources": ["fleets"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["helm.toolkit.fluxcd.io"], "resources": ["helmreleases"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-monitors
rules:
  - {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["apps"], "resourceNames": ["ceph-operator"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ceph.k8s.pgc.umn.edu"], "resources": ["cephclusters", "cephmons", "cephmonclusters"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-offering
rules:
  - {"apiGroups": ["apps"], "resourceNames": ["managed-fusion-controller-manager"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["misf.ibm.com"], "resources": ["managedfusionofferings"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ocs.openshift.io"], "resources": ["storageclients"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["operators.coreos.com"], "resources": ["clusterserviceversions"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-provider
rules:
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["dataprotection.kubeblocks.io"], "resources": ["backuprepos", "storageproviders"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["storage.kubeblocks.io"], "resources": ["storageproviders"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-rook
rules:
  - {"apiGroups": [""], "resources": ["nodes", "persistentvolumes"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["apps"], "resourceNames": ["rook-ceph-operator"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephblockpools", "cephblockpoolradosnamespaces", "cephbucketnotifications", "cephbuckettopics", "cephclients", "cephclusters", "cephfilesystems", "cephfilesystemmirrors", "cephfilesystemsubvolumegroups", "cephnfses", "cephobjectrealms", "cephobjectstores", "cephobjectstoreusers", "cephobjectzones", "cephobjectzonegroups", "cephrbdmirrors"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["csi.ceph.io"], "resources": ["clientprofiles"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["objectbucket.io"], "resources": ["objectbucketclaims"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshotcontents"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-volumes
rules:
  - {"apiGroups": [""], "resources": ["nodes", "persistentvolumes"], "verbs": ["list", "watch"]}
  - {"apiGroups": [""], "resourceNames": ["ceph-csi-config"], "resources": ["configmaps"], "verbs": ["list"]}
  - {"apiGroups": [""], "resourceNames": ["rook-ceph-operator-config"], "resources": ["configmaps"], "verbs": ["list", "watch"]}
  - {"apiGroups": [""], "resourceNames": ["rook-config-override"], "resources": ["configmaps"], "verbs": ["list"]}
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["apps"], "resourceNames": ["rook-ceph-operator"], "resources": ["deployments"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["ceph.rook.io"], "resources": ["cephblockpools", "cephblockpoolradosnamespaces", "cephbucketnotifications", "cephbuckettopics", "cephclients", "cephclusters", "cephfilesystems", "cephfilesystemsubvolumegroups", "cephobjectstores", "cephobjectstoreusers"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["csi.ceph.io"], "resources": ["operatorconfigs"], "verbs": ["list"]}
  - {"apiGroups": ["csi.ceph.io"], "resources": ["clientprofiles", "drivers"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["objectbucket.io"], "resources": ["objectbucketclaims"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["objectstorage.k8s.io"], "resources": ["bucketaccessclasses", "bucketclasses"], "verbs": ["list"]}
  - {"apiGroups": ["snapshot.storage.k8s.io"], "resources": ["volumesnapshots", "volumesnapshotclasses", "volumesnapshotcontents"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["storage.k8s.io"], "resources": ["csidrivers", "storageclasses"], "verbs": ["list", "watch"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-cosi
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-cosi
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-fleet
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-fleet
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-monitors
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-monitors
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-offering
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-offering
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-provider
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-provider
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-rook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-rook
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: stowgate
  name: stowgate-volumes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stowgate-volumes
subjects:
  - kind: ServiceAccount
    name: stowgate
    namespace: "stowgate-system"
