# Carries the namespace into the strings that kustomize cannot know to hold it.
apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: namespace
replacements:
  - source: {kind: Service, name: stowgate, fieldPath: metadata.namespace}
    targets:
      - select: {kind: Certificate, name: stowgate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {kind: MutatingWebhookConfiguration, name: stowgate}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
      - select: {kind: ValidatingWebhookConfiguration, name: stowgate}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
      - select: {kind: ValidatingWebhookConfiguration, name: stowgate}
        fieldPaths: ["webhooks.[name=protect-namespaces.stowgate.dev].objectSelector.matchExpressions.1.values.0"]
