# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":true,"deletion":true,"deletionsFailClosed":false,"group":"fleet.kurator.dev","mutateIf":"request.operation == 'UPDATE' ? object.metadata.?annotations[?'stowgate.dev/uninstall'].hasValue() : [object.?spec.?plugin.?distributedStorage.?storage].exists(storage, storage.hasValue() && ([storage.?dataDirHostPath, storage.?monitor.?count, storage.?manager.?count].exists(it, it.orValue('') in [dyn(''), dyn(null)]) || storage.?storage.?nodes.hasValue() && storage.?storage.?useAllNodes.orValue('') in [dyn(''), dyn(null)]))","operations":["CREATE","UPDATE"],"plural":"fleets","scope":"Namespaced","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":true,"deletion":false,"deletionsFailClosed":false,"group":"cluster.kurator.dev","operations":["CREATE","UPDATE"],"plural":"attachedclusters","scope":"Namespaced","version":"v1alpha1","writesFailClosed":false}
  - {"authorisation":false,"deletion":true,"deletionLabel":"fleet.kurator.dev/plugin","deletionsFailClosed":false,"group":"helm.toolkit.fluxcd.io","operations":[],"plural":"helmreleases","scope":"Namespaced","version":"v2","writesFailClosed":false}
holdings:
  - "fleet.kurator.dev"
  - "helm.toolkit.fluxcd.io"
crds:
  - "fleets.fleet.kurator.dev"
  - "attachedclusters.cluster.kurator.dev"
reads:
  - {"apiGroups":["apps"],"resourceNames":["kurator-fleet-manager"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["cluster.kurator.dev"],"resources":["attachedclusters"],"verbs":["list"]}
  - {"apiGroups":["fleet.kurator.dev"],"resources":["fleets"],"verbs":["list","watch"]}
  - {"apiGroups":["helm.toolkit.fluxcd.io"],"resources":["helmreleases"],"verbs":["list","watch"]}
