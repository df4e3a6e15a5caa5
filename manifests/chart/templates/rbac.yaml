{{- $roles := .Files.Get "files/roles.yaml" | fromYaml }}
{{- $us := dict "account" "stowgate" "accountNamespace" .Release.Namespace }}
{{- $reconciles := include "stowgate.reconciles" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
{{- $common := concat $roles.definitions (ternary $roles.events list (ne $reconciles "")) }}
{{ include "stowgate.grant" (merge (dict "name" "stowgate" "rules" $common) $us) }}
{{- if $reconciles }}
{{ include "stowgate.grant" (merge (dict "name" "stowgate-lease" "namespace" .Release.Namespace "rules" $roles.lease) $us) }}
{{- end }}
{{- range $name, $family := include "stowgate.families" . | fromYaml }}
{{- with concat ($family.admission | default list) (ternary $family.reconciler list $family.reconciled) }}
{{ include "stowgate.grant" (merge (dict "name" (print "stowgate-" $name) "rules" .) $us) }}
{{- end }}
{{- end }}
