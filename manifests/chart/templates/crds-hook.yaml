{{- $crds := list }}
{{- range include "stowgate.families" . | fromYaml }}{{ if .reconciled }}{{ $crds = concat $crds .crds }}{{ end }}{{ end }}
{{- if and .Values.crds.install $crds }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $target := dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") }}
{{- $create := merge (dict "verbs" (list "create")) $target }}
{{- $upgrade := merge (dict "verbs" (list "get" "patch") "resourceNames" $crds) $target -}}
# Its own account, so that the running pods have no right to write a CRD.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowgate-crds
  namespace: {{ quote .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
{{ include "stowgate.grant" (dict "name" "stowgate-crds" "annotations" $hook "rules" (list $create $upgrade) "account" "stowgate-crds" "accountNamespace" .Release.Namespace) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: stowgate-crds
  namespace: {{ quote .Release.Namespace }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: stowgate-crds
      restartPolicy: Never
      {{- include "stowgate.pod" . | nindent 6 }}
      containers:
        - name: crds
          {{- include "stowgate.image" . | nindent 10 }}
          args: [crds, --install, {{ include "stowgate.reconciles" . }}]
{{- end }}
