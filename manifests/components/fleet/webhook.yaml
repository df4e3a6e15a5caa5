# Generated from manifests/chart by `make generate`.
- op: add
  path: /webhooks/-
  value:
    name: fleet.authorise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /authorise}
    rules:
      - apiGroups: [fleet.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [fleets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [cluster.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [attachedclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-the-spec
        expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
