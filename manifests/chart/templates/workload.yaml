{{- if and .Values.webhook.hostNetwork (eq (int .Values.webhook.port) 10250) }}
{{- fail "webhook.hostNetwork needs another webhook.port: 10250 is the kubelet's" }}
{{- end -}}
apiVersion: v1
kind: Service
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "stowgate.labels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https, protocol: TCP}
    - {name: metrics, port: 9090, targetPort: metrics, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # A ready pod is not reachable until every proxy has learnt of it.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    {{- if .Values.webhook.hostNetwork }}
    # A further pod would need a further node, since the port is the host's.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "stowgate.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stowgate.labels" . | nindent 8 }}
      {{- $annotations := deepCopy .Values.podAnnotations }}
      {{- with .Values.offering.ticketPublicKey }}
      {{- $_ := set $annotations "stowgate.dev/ticket-key-checksum" (sha256sum .) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: stowgate
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      {{- include "stowgate.pod" . | nindent 6 }}
      {{- if .Values.webhook.hostNetwork }}
      hostNetwork: true
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "stowgate.labels" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: stowgate
          {{- include "stowgate.image" . | nindent 10 }}
          args:
            - serve
            - --listen=[::]:{{ .Values.webhook.port }}
            - --metrics-listen=[::]:{{ .Values.metrics.port }}
            - --kinds={{ include "stowgate.families" . | fromYaml | keys | sortAlpha | join "," }}
            - --enforcement={{ .Values.enforcement }}
            {{- if .Values.protectData }}
            - --protect-data
            {{- end }}
            - --protected-namespaces={{ join "," .Values.protectedNamespaces }}
            {{- range $id, $level := .Values.rules }}
            {{- /* YAML reads a bare off as false. */}}
            {{- include "stowgate.checkRule" (list $ $id ($level | default "off")) }}
            - --rule={{ $id }}={{ $level | default "off" }}
            {{- end }}
            {{- with .Values.cosi.namespace }}
            - --cosi-namespace={{ . }}
            {{- end }}
            - --cosi-source-namespaces={{ join "," .Values.cosi.sourceNamespaces }}
            - --cosi-default-strategy={{ .Values.cosi.defaultStrategy }}
            {{- if .Values.offering.ticketPublicKey }}
            - --ticket-public-key=/etc/stowgate/ticket/key.pem
            {{- end }}
            {{- with .Values.offering.catalogImage }}
            - {{ printf "--offering-catalog-image=%s" . | quote }}
            {{- end }}
            - --audit-seconds={{ int .Values.metrics.auditSeconds }}
            - --drain-seconds={{ .Values.drainSeconds }}
            - --log-level={{ .Values.logLevel }}
            {{- /* One flag each, and last, as kustomize's components add them. */}}
            {{- range include "stowgate.reconcile" . | splitList "," | compact }}
            - --reconcile={{ . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
          ports:
            - {name: https, containerPort: {{ .Values.webhook.port }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            # Never by subPath, which would not follow a renewal.
            - {name: tls, mountPath: /etc/stowgate/tls, readOnly: true}
            {{- if .Values.offering.ticketPublicKey }}
            - {name: ticket-key, mountPath: /etc/stowgate/ticket, readOnly: true}
            {{- end }}
      volumes:
        - name: tls
          secret:
            secretName: {{ .Values.certificates.existingSecret | default "stowgate-tls" | quote }}
        {{- if .Values.offering.ticketPublicKey }}
        - name: ticket-key
          configMap:
            name: stowgate-ticket-key
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stowgate
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "stowgate.labels" . | nindent 6 }}
{{- with .Values.offering.ticketPublicKey }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stowgate-ticket-key
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "stowgate.labels" $ | nindent 4 }}
data:
  key.pem: {{ toJson . }}
{{- end }}
