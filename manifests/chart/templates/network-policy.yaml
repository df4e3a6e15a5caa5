{{- $peers := .Values.networkPolicy.apiServerPeers }}
{{- range .Values.networkPolicy.apiServerCIDRs }}{{ $peers = append $peers (dict "ipBlock" (dict "cidr" .)) }}{{ end }}
{{- if $peers }}
{{- if .Values.webhook.hostNetwork }}
{{- fail "networkPolicy cannot be relied on with webhook.hostNetwork: most network plugins apply none to such pods" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "stowgate.labels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: {{ .Values.webhook.port }}, protocol: TCP}
      from:
        {{- toYaml $peers | nindent 8 }}
    # Probes and metrics stay open to all.
    - ports:
        - {port: {{ .Values.metrics.port }}, protocol: TCP}
{{- end }}
