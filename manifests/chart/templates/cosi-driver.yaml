{{- if dig "cosi" "reconciled" false (include "stowgate.families" . | fromYaml) }}
{{- $roles := .Files.Get "files/roles.yaml" | fromYaml }}
{{- $namespace := .Values.cosi.namespace | default .Release.Namespace }}
{{- if .Values.cosi.createServiceAccount }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: objectstorage-provisioner
  namespace: {{ quote $namespace }}
  labels:
    app.kubernetes.io/name: cosi-driver-ceph
    app.kubernetes.io/component: driver-ceph
    app.kubernetes.io/part-of: container-object-storage-interface
{{- end }}
{{ include "stowgate.grant" (dict "name" "stowgate-objectstorage-provisioner" "rules" $roles.cosiDriver "account" "objectstorage-provisioner" "accountNamespace" $namespace) }}
{{ include "stowgate.grant" (dict "name" "stowgate-cosi" "namespace" $namespace "rules" $roles.deployments "account" "stowgate" "accountNamespace" .Release.Namespace) }}
{{- end }}
