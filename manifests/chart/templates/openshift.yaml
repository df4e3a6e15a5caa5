{{- /* The driver and the monitors run as fixed users, which OpenShift's default SCC refuses. */}}
{{- if .Values.openshift.enabled }}
{{- $rules := (.Files.Get "files/roles.yaml" | fromYaml).fixedUsers }}
{{- $families := include "stowgate.families" . | fromYaml }}
{{- if dig "cosi" "reconciled" false $families }}
{{- $namespace := .Values.cosi.namespace | default .Release.Namespace }}
{{ include "stowgate.grant" (dict "name" "stowgate-cosi-scc" "namespace" $namespace "rules" $rules "account" "objectstorage-provisioner" "accountNamespace" $namespace) }}
{{- end }}
{{- range .Values.openshift.monitorNamespaces }}
{{ include "stowgate.grant" (dict "name" "stowgate-monitors-scc" "namespace" . "rules" $rules "account" "default" "accountNamespace" .) }}
{{- end }}
{{- end }}
