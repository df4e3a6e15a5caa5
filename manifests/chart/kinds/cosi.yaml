# Generated from the family's policies by `make generate`.
resources:
  - {"alwaysAuthorised":true,"authorisation":true,"deletion":true,"deletionsFailClosed":false,"group":"ceph.rook.io","mutateIf":"request.operation == 'CREATE' || !(object.?spec.?deploymentStrategy.orValue('') in ['Auto', 'Always', 'Never']) || object.metadata.?annotations[?'stowgate.dev/driver-namespace'] != oldObject.metadata.?annotations[?'stowgate.dev/driver-namespace']","operations":["CREATE","UPDATE"],"plural":"cephcosidrivers","scope":"Namespaced","version":"v1","writesFailClosed":true}
crds:
  - "cephcosidrivers.ceph.rook.io"
reads:
  - {"apiGroups":["apps"],"resourceNames":["rook-ceph-operator"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["ceph.rook.io"],"resources":["cephcosidrivers"],"verbs":["list","watch"]}
