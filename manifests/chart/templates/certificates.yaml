{{- if not .Values.certificates.existingSecret -}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: stowgate-self-signed
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
# A self-signed serving certificate would change the root of trust at each renewal, and the API
# server would learn of that before the pods do.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: stowgate-ca
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: stowgate-ca
  secretName: stowgate-ca
  duration: 87600h
  renewBefore: 8760h
  privateKey:
    algorithm: ECDSA
    size: 256
    # With the same key, the old CA and its renewal vouch for the same certificates.
    rotationPolicy: Never
  issuerRef: {group: cert-manager.io, kind: Issuer, name: stowgate-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: stowgate-ca
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  ca:
    secretName: stowgate-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  secretName: stowgate-tls
  dnsNames:
    - stowgate.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  duration: {{ .Values.certificates.duration }}
  renewBefore: {{ .Values.certificates.renewBefore }}
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef: {group: cert-manager.io, kind: Issuer, name: stowgate-ca}
{{- end }}
