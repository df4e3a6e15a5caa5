{{- /*
Makes no object. It fails where a family is in use and would not be reconciled, so that an upgrade never
stops that silently. `helm template` cannot look, and finds nothing.
*/}}
{{- if ne (include "stowgate.reconcile" .) "none" }}
{{- $wanted := list }}{{ $evidence := list }}
{{- range $name, $family := include "stowgate.families" . | fromYaml }}
{{- $found := list }}
{{- if not $family.reconciled }}
{{- range $family.crds }}
{{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" . }}
{{- $versions := dig "spec" "versions" list $crd }}
{{- if and (eq (len $versions) 1) (eq (dig "schema" "openAPIV3Schema" "title" "" (first $versions)) "Reconciled by Stowgate") }}
{{- if (lookup (printf "%s/%s" $crd.spec.group (first $versions).name) $crd.spec.names.kind "" "").items }}
{{- $found = append $found . }}
{{- end }}
{{- end }}
{{- end }}
{{- if eq $name "cosi" }}
{{- range (lookup "apps/v1" "Deployment" ($.Values.cosi.namespace | default $.Release.Namespace) "").items }}
{{- if eq (dig "metadata" "labels" "stowgate.dev/owner-kind" "" .) "CephCOSIDriver" }}
{{- $found = append $found (printf "the COSI driver's Deployment %s/%s" .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if or $found $family.reconciled }}{{ $wanted = append $wanted $name }}{{ end }}
{{- $evidence = concat $evidence $found }}
{{- end }}
{{- with $evidence }}
{{- fail (printf "the cluster has %s, which Stowgate would not reconcile. To reconcile them, add --set 'reconcile={%s}'. To reconcile nothing, add --set reconcile=none" (join ", " .) (join "," $wanted)) }}
{{- end }}
{{- end }}
