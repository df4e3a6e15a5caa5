{{- define "stowgate.webhookMetadata" -}}
name: stowgate
labels:
  {{- include "stowgate.labels" . | nindent 2 }}
{{- if not .Values.certificates.existingSecret }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/stowgate
{{- else if .isHook }}
annotations:
  helm.sh/hook: pre-upgrade
  helm.sh/hook-delete-policy: before-hook-creation
{{- end }}
{{- end }}

{{/* One webhook. Every field that the API server would default is spelt out, against GitOps drift,
but for an empty namespaceSelector: AKS adds to it, and Helm would then refuse to upgrade. */}}
{{- define "stowgate.webhook" -}}
- name: {{ .name }}.stowgate.dev
  admissionReviewVersions: [v1]
  failurePolicy: {{ .failurePolicy }}
  matchPolicy: Equivalent
  {{- /* A denied deletion leaves an Event. */}}
  sideEffects: {{ eq (.operations | default "") "DELETE" | ternary "NoneOnDryRun" "None" }}
  timeoutSeconds: 5
  {{- if and .root.Values.namespaceSelector (not .everywhere) }}
  namespaceSelector: {{ toJson .root.Values.namespaceSelector }}
  {{- end }}
  objectSelector: {{ with .selects }}{{ toJson (dict "matchExpressions" .) }}{{ else }}{}{{ end }}
  clientConfig:
    service: {namespace: {{ quote .root.Release.Namespace }}, name: stowgate, port: 443, path: {{ .path }}}
    {{- with .root.caBundle }}
    caBundle: {{ b64enc . }}
    {{- end }}
  rules:
    {{- range .resources }}
    - apiGroups: [{{ .group | default `""` }}]
      apiVersions: [{{ .version }}]
      resources: [{{ .plural }}]
      operations: [{{ $.operations | default .operations | default "CREATE, UPDATE" }}]
      scope: {{ .scope | default "Namespaced" }}
    {{- end }}
{{- end }}

{{/* The API server decides these itself, so what they skip goes through while Stowgate is down. */}}
{{- define "stowgate.matchConditions" -}}
matchConditions:
  - name: changes-what-is-judged
    expression: >-
      request.operation != 'UPDATE'
      || object.?spec != oldObject.?spec
      || [[object, oldObject], [oldObject, object]].exists(pair,
      pair[0].metadata.?annotations.orValue({}).exists(key, (key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion')
      && pair[0].metadata.?annotations[?key] != pair[1].metadata.?annotations[?key]))
  - name: is-not-the-end-of-a-deletion
    expression: >-
      request.operation != 'UPDATE'
      || !has(oldObject.metadata.deletionTimestamp)
      || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([]))
{{- end }}
