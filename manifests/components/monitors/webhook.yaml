# Generated from manifests/chart by `make generate`.
- op: add
  path: /webhooks/-
  value:
    name: monitors.authorise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /authorise}
    rules:
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmonclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmons]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-the-spec
        expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
