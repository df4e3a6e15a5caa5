{{/* A cluster has one Stowgate, so names are fixed and the docs can give exact commands. */}}
{{- define "stowgate.labels" -}}
app.kubernetes.io/name: stowgate
{{- end }}

{{/* The value reconcile, joined by commas. Empty where it is unset, which is not the same as none. */}}
{{- define "stowgate.reconcile" -}}
{{- $words := .Values.reconcile | default list | join "," | nospace | splitList "," | compact | uniq }}
{{- range $words }}
{{- if has . (list "auto" "all" "none") }}
{{- if gt (len $words) 1 }}{{ fail (printf "reconcile: %s cannot be combined with another value" .) }}{{ end }}
{{- else if not ($.Files.Get (printf "kinds/%s.yaml" .)) }}
{{- fail (printf "reconcile: there is no family %q; name any of cosi, offering, fleet, provider and monitors, or say all, auto or none" .) }}
{{- end }}
{{- end }}
{{- join "," $words }}
{{- end }}

{{/* The enabled families by name: each one's files, and whether it may be reconciled. */}}
{{- define "stowgate.families" -}}
{{- if ne (int .Values.valuesFormat) 2 }}
{{- fail "--reuse-values would keep an older chart's defaults; use --reset-then-reuse-values, and see CHANGELOG.md" }}
{{- end }}
{{- if not (kindIs "invalid" .Values.disabledRules) }}
{{- fail "disabledRules has been removed; set rules.ID=off for each of its ids, and disabledRules=null" }}
{{- end }}
{{- $families := dict }}
{{- $chosen := include "stowgate.reconcile" . | splitList "," }}
{{- range $name, $enabled := .Values.kinds }}
{{- if $enabled }}
{{- $family := $.Files.Get (printf "kinds/%s.yaml" $name) | fromYaml }}
{{- $family = merge $family ($.Files.Get (printf "rights/%s.yaml" $name) | fromYaml) }}
{{- $allowed := or (has "auto" $chosen) (has "all" $chosen) (has $name $chosen) }}
{{- $_ := set $family "reconciled" (and $allowed (hasKey $family "reconciler")) }}
{{- $_ := set $families $name $family }}
{{- end }}
{{- end }}
{{- if not $families }}{{ fail "enable at least one family under kinds" }}{{ end }}
{{- toYaml $families }}
{{- end }}

{{/* The families that may be reconciled, joined by commas. Empty if there is none. */}}
{{- define "stowgate.reconciles" -}}
{{- $names := list }}
{{- range $name, $family := include "stowgate.families" . | fromYaml }}
{{- if $family.reconciled }}{{ $names = append $names $name }}{{ end }}
{{- end }}
{{- join ", " $names }}
{{- end }}

{{- define "stowgate.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with .Values.resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* No runAsUser: the image has its own, and OpenShift assigns another. */}}
{{- define "stowgate.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $field }}
{{ toYaml (dict $field .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* A role and its binding to one ServiceAccount. With a namespace it is a Role, else a ClusterRole. */}}
{{- define "stowgate.grant" -}}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- $metadata := dict "name" .name "labels" (include "stowgate.labels" . | fromYaml) }}
{{- $metadata = merge $metadata (pick . "namespace" "annotations") -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range .rules }}
  - {{ toJson . | replace "\":" "\": " | replace ",\"" ", \"" }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ quote .accountNamespace }}
{{- end }}

{{/* Fails on a rule and a level with which no pod would start. Takes the root, the id and the level. */}}
{{- define "stowgate.checkRule" -}}
{{- $id := index . 1 }}
{{- if not (has $id ((first .).Files.Lines "files/rules.txt")) }}
{{- fail (printf "there is no rule %q; `stowgate rules` lists them" $id) }}
{{- else if and (has $id (list "cosi-namespace-forbidden" "reconcile-forbidden")) (ne (last .) "deny") }}
{{- fail (printf "%s is a rule of authorisation, and always denies" $id) }}
{{- end }}
{{- end }}
