{{- if not .Values.certificates.existingSecret }}
{{- range list "stowgate-ca" "stowgate-tls" }}
---
# cert-manager leaves a deleted Certificate's key behind. Helm deletes whatever has a hook's name.
apiVersion: v1
kind: Secret
metadata:
  name: {{ . }}
  namespace: {{ quote $.Release.Namespace }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}
