# Generated from manifests/chart by `make generate`.
- op: add
  path: /webhooks/-
  value:
    name: offering.authorise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /authorise}
    rules:
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-the-spec
        expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
