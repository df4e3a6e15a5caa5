{{- $all := list }}{{ $defaulted := list }}{{ $deleted := list }}
{{- range include "stowgate.families" . | fromYaml }}
{{- range .resources }}
{{- $all = append $all . }}
{{- if .defaults }}{{ $defaulted = append $defaulted . }}{{ end }}
{{- if .deletion }}{{ $deleted = append $deleted . }}{{ end }}
{{- end }}
{{- end }}
{{- with $defaulted -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "stowgate.webhookMetadata" $ | nindent 2 }}
webhooks:
  # Fails open: validation holds without the defaults.
  {{- include "stowgate.webhook" (dict "root" $ "name" "mutate" "path" "/mutate" "failurePolicy" "Ignore" "operations" "CREATE, UPDATE" "resources" .) | nindent 2 }}
    reinvocationPolicy: IfNeeded
    {{- include "stowgate.matchConditions" $ | nindent 4 }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "stowgate.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "stowgate.webhook" (dict "root" . "name" "validate" "path" "/validate" "failurePolicy" "Fail" "operations" "CREATE, UPDATE" "resources" $all) | nindent 2 }}
    {{- include "stowgate.matchConditions" . | nindent 4 }}
  {{- with $deleted }}
  # Only warns, and fails open: a deletion is never blocked.
  {{- include "stowgate.webhook" (dict "root" $ "name" "delete" "path" "/validate" "failurePolicy" "Ignore" "operations" "DELETE" "resources" .) | nindent 2 }}
  {{- end }}
