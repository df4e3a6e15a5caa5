{{- $roles := .Files.Get "files/roles.yaml" | fromYaml }}
{{- $us := dict "account" "stowgate" "accountNamespace" .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
{{ include "stowgate.grant" (merge (dict "name" "stowgate" "rules" $roles.common) $us) }}
{{- range $name, $family := include "stowgate.families" . | fromYaml }}
{{- $rules := concat $family.reads ($family.admission | default list) }}
{{ include "stowgate.grant" (merge (dict "name" (print "stowgate-" $name) "rules" $rules) $us) }}
{{- end }}
