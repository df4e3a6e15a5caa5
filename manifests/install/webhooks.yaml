# Generated from manifests/chart by `make generate`.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stowgate
  labels:
    app.kubernetes.io/name: stowgate
  annotations:
    cert-manager.io/inject-ca-from: stowgate-system/stowgate
webhooks:
  # Fails open: validation holds without the defaults.
  - name: mutate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    namespaceSelector: {}
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /mutate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    reinvocationPolicy: IfNeeded
    matchConditions:
      - name: changes-what-is-judged
        expression: >-
          request.operation != 'UPDATE'
          || object.?spec != oldObject.?spec
          || [[object, oldObject], [oldObject, object]].exists(pair,
          pair[0].metadata.?annotations.orValue({}).exists(key, key.startsWith('stowgate.dev/')
          && pair[0].metadata.?annotations[?key] != pair[1].metadata.?annotations[?key]))
      - name: is-not-the-end-of-a-deletion
        expression: >-
          request.operation != 'UPDATE'
          || !has(oldObject.metadata.deletionTimestamp)
          || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: stowgate
  labels:
    app.kubernetes.io/name: stowgate
  annotations:
    cert-manager.io/inject-ca-from: stowgate-system/stowgate
webhooks:
  - name: validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    namespaceSelector: {}
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-what-is-judged
        expression: >-
          request.operation != 'UPDATE'
          || object.?spec != oldObject.?spec
          || [[object, oldObject], [oldObject, object]].exists(pair,
          pair[0].metadata.?annotations.orValue({}).exists(key, key.startsWith('stowgate.dev/')
          && pair[0].metadata.?annotations[?key] != pair[1].metadata.?annotations[?key]))
      - name: is-not-the-end-of-a-deletion
        expression: >-
          request.operation != 'UPDATE'
          || !has(oldObject.metadata.deletionTimestamp)
          || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([]))
  # Only warns, and fails open: a deletion is never blocked.
  - name: delete.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    namespaceSelector: {}
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [DELETE]
        scope: Namespaced
