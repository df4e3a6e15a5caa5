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
      operations: [{{ $.operations | default (join ", " .operations) }}]
      scope: {{ .scope | replace "*" `"*"` }}
    {{- end }}
{{- end }}

{{/* A match condition costs the API server about half as much as a call, so a create has none. */}}
{{- define "stowgate.validation" -}}
{{ include "stowgate.webhook" (merge (dict "path" "/validate" "operations" "CREATE") .) }}
{{ include "stowgate.webhook" (merge (dict "name" (print "update." .name) "path" "/validate" "operations" "UPDATE") .) }}
  matchConditions:
    - name: changes-what-is-judged
      expression: {{ include "stowgate.isJudgedUpdate" "object.metadata.generation != oldObject.metadata.generation" | quote }}
{{- end }}

{{/*
Whether an update needs judging, given the test for a changed spec. The API server decides this itself, so
labels, finalizers and the end of a deletion go through while Stowgate is down. Its cost of a loop grows faster
than the number of annotations, so they are searched only when they differ, and only up to 64.
*/}}
{{- define "stowgate.isJudgedUpdate" -}}
({{ . }} || object.metadata.?annotations != oldObject.metadata.?annotations
{{- " " }}&& [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].exists(both,
{{- " " }}[0, 1].exists(side, size(both[side]) > 64 || both[side].exists(key,
{{- " " }}(key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion') && both[0][?key] != both[1][?key]))))
{{- " " }}&& (!has(oldObject.metadata.deletionTimestamp)
{{- " " }}|| oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([])))
{{- end }}
