{{- /* Families share no object here, so that kustomize's components can be combined. */}}
{{- $roles := .Files.Get "files/roles.yaml" | fromYaml }}
{{- range $name, $family := include "stowgate.families" . | fromYaml }}
{{- if $family.reconciled }}
{{- $us := dict "name" (print "stowgate-reconcile-" $name) "account" "stowgate" "accountNamespace" $.Release.Namespace }}
{{ include "stowgate.grant" (merge (dict "rules" $family.reconciler) $us) }}
{{ include "stowgate.grant" (merge (dict "namespace" $.Release.Namespace "rules" $roles.lease) $us) }}
{{- end }}
{{- end }}
