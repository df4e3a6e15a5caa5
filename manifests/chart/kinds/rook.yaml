# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephclusters","scope":"Namespaced","version":"v1","writesFailClosed":true}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephblockpools","scope":"Namespaced","version":"v1","writesFailClosed":true}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephfilesystems","scope":"Namespaced","version":"v1","writesFailClosed":true}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephobjectstores","scope":"Namespaced","version":"v1","writesFailClosed":true}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephobjectstoreusers","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephobjectzones","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephobjectzonegroups","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephobjectrealms","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephbuckettopics","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephbucketnotifications","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephblockpoolradosnamespaces","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":true,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephfilesystemsubvolumegroups","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephclients","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephnfses","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephrbdmirrors","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ceph.rook.io","operations":["CREATE","UPDATE"],"plural":"cephfilesystemmirrors","scope":"Namespaced","version":"v1","writesFailClosed":false}
protectedGroups:
  - "ceph.rook.io"
  - "objectbucket.io"
reads:
  - {"apiGroups":[""],"resources":["nodes","persistentvolumes"],"verbs":["list","watch"]}
  - {"apiGroups":["apps"],"resourceNames":["rook-ceph-operator"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["ceph.rook.io"],"resources":["cephblockpools","cephblockpoolradosnamespaces","cephbucketnotifications","cephbuckettopics","cephclients","cephclusters","cephfilesystems","cephfilesystemmirrors","cephfilesystemsubvolumegroups","cephnfses","cephobjectrealms","cephobjectstores","cephobjectstoreusers","cephobjectzones","cephobjectzonegroups","cephrbdmirrors"],"verbs":["list","watch"]}
  - {"apiGroups":["csi.ceph.io"],"resources":["clientprofiles"],"verbs":["list","watch"]}
  - {"apiGroups":["objectbucket.io"],"resources":["objectbucketclaims"],"verbs":["list","watch"]}
  - {"apiGroups":["snapshot.storage.k8s.io"],"resources":["volumesnapshotcontents"],"verbs":["list","watch"]}
  - {"apiGroups":["storage.k8s.io"],"resources":["storageclasses"],"verbs":["list","watch"]}
