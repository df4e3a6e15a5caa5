# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":false,"deletion":true,"deletionsFailClosed":false,"group":"dataprotection.kubeblocks.io","operations":["CREATE","UPDATE"],"plural":"storageproviders","scope":"Cluster","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"storage.kubeblocks.io","operations":["CREATE","UPDATE"],"plural":"storageproviders","scope":"Cluster","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"dataprotection.kubeblocks.io","operations":["CREATE","UPDATE"],"plural":"backuprepos","scope":"Cluster","version":"v1alpha1","writesFailClosed":false}
crds:
  - "storageproviders.dataprotection.kubeblocks.io"
  - "storageproviders.storage.kubeblocks.io"
reads:
  - {"apiGroups":["apps"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["dataprotection.kubeblocks.io"],"resources":["backuprepos","storageproviders"],"verbs":["list","watch"]}
  - {"apiGroups":["storage.kubeblocks.io"],"resources":["storageproviders"],"verbs":["list","watch"]}
