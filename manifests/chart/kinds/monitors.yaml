# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":true,"deletion":false,"deletionsFailClosed":false,"group":"ceph.k8s.pgc.umn.edu","mutateIf":"[object.?spec.?fsid, object.?spec.?monServiceName, object.?spec.?monImage.?registry, object.?spec.?monImage.?tag] .exists(it, it.orValue('') in [dyn(''), dyn(null)])","operations":["CREATE","UPDATE"],"plural":"cephclusters","scope":"Namespaced","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":true,"deletion":false,"deletionsFailClosed":false,"group":"ceph.k8s.pgc.umn.edu","mutateIf":"[object.?spec.?clusterName, object.?spec.?cephConfConfigMapName, object.?spec.?image.?registry, object.?spec.?image.?tag, object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/daemonType']].exists(it, it.orValue('') in [dyn(''), dyn(null)]) || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName","operations":["CREATE","UPDATE"],"plural":"cephmonclusters","scope":"Namespaced","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":true,"deletion":true,"deletionsFailClosed":false,"group":"ceph.k8s.pgc.umn.edu","mutateIf":"object.?spec.?port.orValue(0) in [dyn(0), dyn(''), dyn(null)] || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName","operations":["CREATE","UPDATE"],"plural":"cephmons","scope":"Namespaced","version":"v1alpha1","writesFailClosed":true}
holdings:
  - "ceph.k8s.pgc.umn.edu"
crds:
  - "cephclusters.ceph.k8s.pgc.umn.edu"
  - "cephmonclusters.ceph.k8s.pgc.umn.edu"
  - "cephmons.ceph.k8s.pgc.umn.edu"
reads:
  - {"apiGroups":[""],"resources":["persistentvolumeclaims"],"verbs":["list","watch"]}
  - {"apiGroups":["apps"],"resourceNames":["ceph-operator"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["ceph.k8s.pgc.umn.edu"],"resources":["cephclusters","cephmons","cephmonclusters"],"verbs":["list","watch"]}
