# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"storage.k8s.io","onlyIf":"object.provisioner.contains('ceph') || object.provisioner.contains('rook')","operations":["CREATE","UPDATE"],"plural":"storageclasses","scope":"Cluster","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"snapshot.storage.k8s.io","onlyIf":"object.driver.contains('ceph') || object.driver.contains('rook')","operations":["CREATE","UPDATE"],"plural":"volumesnapshotclasses","scope":"Cluster","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionLabel":"ceph.rook.io/DeviceSet","deletionsFailClosed":false,"group":"","onlyIf":"object.spec.?volumeName.orValue('') == '' && !has(object.spec.selector) && (has(object.spec.dataSource) || object.spec.accessModes.exists(mode, mode.endsWith('Many')))","operations":["CREATE"],"plural":"persistentvolumeclaims","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"","onlyIf":"object.spec.?csi.?driver.orValue('').endsWith('.csi.ceph.com') && (request.operation == 'UPDATE' ? object.spec.persistentVolumeReclaimPolicy == 'Delete' && oldObject.spec.persistentVolumeReclaimPolicy != 'Delete' : !('pv.kubernetes.io/provisioned-by' in object.metadata.?annotations.orValue({})) || object.spec.persistentVolumeReclaimPolicy == 'Delete' && !object.metadata.name.endsWith(object.spec.?claimRef.?uid.orValue('/')))","operations":["CREATE","UPDATE"],"plural":"persistentvolumes","scope":"Cluster","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"objectbucket.io","operations":["CREATE","UPDATE"],"plural":"objectbucketclaims","scope":"Namespaced","version":"v1alpha1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"objectstorage.k8s.io","onlyIf":"object.driverName.endsWith('ceph.objectstorage.k8s.io')","operations":["CREATE","UPDATE"],"plural":"bucketclasses","scope":"Cluster","version":"v1alpha1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"objectstorage.k8s.io","onlyIf":"object.driverName.endsWith('ceph.objectstorage.k8s.io')","operations":["CREATE","UPDATE"],"plural":"bucketaccessclasses","scope":"Cluster","version":"v1alpha1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":false,"group":"csi.ceph.io","operations":["CREATE","UPDATE"],"plural":"drivers","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"csi.ceph.io","operations":["CREATE","UPDATE"],"plural":"operatorconfigs","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":false,"group":"csi.ceph.io","operations":[],"plural":"clientprofiles","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"","onlyIf":"request.?name.orValue('') in ['rook-config-override', 'rook-ceph-operator-config']","operations":["CREATE","UPDATE"],"plural":"configmaps","scope":"Namespaced","version":"v1","writesFailClosed":false}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"apps","onlyIf":"request.?name.orValue('') == 'rook-ceph-operator'","operations":["UPDATE"],"plural":"deployments","scope":"Namespaced","version":"v1","writesFailClosed":false}
holdings:
  - "csi.ceph.io"
  - "snapshot.storage.k8s.io"
reads:
  - {"apiGroups":[""],"resources":["nodes","persistentvolumes"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resourceNames":["ceph-csi-config"],"resources":["configmaps"],"verbs":["list"]}
  - {"apiGroups":[""],"resourceNames":["rook-ceph-operator-config"],"resources":["configmaps"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resourceNames":["rook-config-override"],"resources":["configmaps"],"verbs":["list"]}
  - {"apiGroups":["apps"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["apps"],"resourceNames":["rook-ceph-operator"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["ceph.rook.io"],"resources":["cephblockpools","cephblockpoolradosnamespaces","cephbucketnotifications","cephbuckettopics","cephclients","cephclusters","cephfilesystems","cephfilesystemsubvolumegroups","cephobjectstores","cephobjectstoreusers"],"verbs":["list","watch"]}
  - {"apiGroups":["csi.ceph.io"],"resources":["operatorconfigs"],"verbs":["list"]}
  - {"apiGroups":["csi.ceph.io"],"resources":["clientprofiles","drivers"],"verbs":["list","watch"]}
  - {"apiGroups":["objectbucket.io"],"resources":["objectbucketclaims"],"verbs":["list","watch"]}
  - {"apiGroups":["objectstorage.k8s.io"],"resources":["bucketaccessclasses","bucketclasses"],"verbs":["list"]}
  - {"apiGroups":["snapshot.storage.k8s.io"],"resources":["volumesnapshots","volumesnapshotclasses","volumesnapshotcontents"],"verbs":["list","watch"]}
  - {"apiGroups":["storage.k8s.io"],"resources":["csidrivers","storageclasses"],"verbs":["list","watch"]}
