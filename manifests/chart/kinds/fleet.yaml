resources:
  - group: fleet.kurator.dev
    version: v1alpha1
    plural: fleets
    deletion: true
    defaults: >-
      request.operation == 'UPDATE' ? object.metadata.?annotations[?'stowgate.dev/uninstall'].hasValue()
      : [object.?spec.?plugin.?distributedStorage.?storage].exists(storage, storage.hasValue()
      && ([storage.?dataDirHostPath, storage.?monitor.?count, storage.?manager.?count].exists(it, it.orValue('') in [dyn(''), dyn(null)])
      || storage.?storage.?nodes.hasValue() && storage.?storage.?useAllNodes.orValue('') in [dyn(''), dyn(null)]))
crds: [fleets.fleet.kurator.dev, attachedclusters.cluster.kurator.dev]
holdings: [fleet.kurator.dev, helm.toolkit.fluxcd.io]
admission:
  # To see Kurator's fleet manager.
  - {apiGroups: [apps], resources: [deployments], resourceNames: [kurator-fleet-manager], verbs: [list, watch]}
  - {apiGroups: [fleet.kurator.dev], resources: [fleets], verbs: [list, watch]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [list, watch]}
reconciler:
  - {apiGroups: [fleet.kurator.dev], resources: [fleets], verbs: [get, patch]}
  - {apiGroups: [fleet.kurator.dev], resources: [fleets/status], verbs: [patch]}
  - {apiGroups: [cluster.kurator.dev], resources: [attachedclusters, clusters], verbs: [list, watch]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, create, patch, delete]}
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [helmrepositories]
    verbs: [get, list, watch, create, patch, delete]
  # Each Fleet's anchor. Where owner references are enforced, as on OpenShift, changing them takes the right to delete.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
