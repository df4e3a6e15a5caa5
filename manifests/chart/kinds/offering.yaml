# Generated from the family's policies by `make generate`.
resources:
  - {"authorisation":true,"deletion":true,"deletionsFailClosed":false,"group":"misf.ibm.com","mutateIf":"[object.?spec.?kind, object.?spec.?release].exists(it, it.orValue('') in [dyn(''), dyn(null)])","operations":["CREATE","UPDATE"],"plural":"managedfusionofferings","scope":"Namespaced","version":"v1alpha1","writesFailClosed":true}
  - {"authorisation":false,"deletion":false,"deletionsFailClosed":false,"group":"ocs.openshift.io","operations":["CREATE","UPDATE"],"plural":"storageclients","scope":"*","version":"v1alpha1","writesFailClosed":false}
holdings:
  - "misf.ibm.com"
crds:
  - "managedfusionofferings.misf.ibm.com"
reads:
  - {"apiGroups":["apps"],"resourceNames":["managed-fusion-controller-manager"],"resources":["deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["misf.ibm.com"],"resources":["managedfusionofferings"],"verbs":["list","watch"]}
  - {"apiGroups":["ocs.openshift.io"],"resources":["storageclients"],"verbs":["list","watch"]}
  - {"apiGroups":["operators.coreos.com"],"resources":["clusterserviceversions"],"verbs":["list","watch"]}
