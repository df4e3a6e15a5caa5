# Generated from manifests/chart by `make generate`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stowgate
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: stowgate
---
apiVersion: v1
kind: Service
metadata:
  name: stowgate
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  selector:
    app.kubernetes.io/name: stowgate
  ports:
    - {name: https, port: 443, targetPort: https, protocol: TCP}
    - {name: metrics, port: 9090, targetPort: metrics, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stowgate
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  replicas: 2
  # A ready pod is not reachable until every proxy has learnt of it.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: stowgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stowgate
    spec:
      serviceAccountName: stowgate
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stowgate
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stowgate
      containers:
        - name: stowgate
          image: "stowgate:0.3.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          args:
            - serve
            - --listen=[::]:10250
            - --metrics-listen=[::]:9090
            - --kinds=cosi,fleet,monitors,offering,provider,rook,volumes
            - --enforcement=deny
            - --protected-namespaces=rook-ceph
            - --cosi-source-namespaces=default,rook-ceph
            - --cosi-default-strategy=Auto
            - --audit-seconds=300
            - --drain-seconds=10
            - --log-level=info
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
          ports:
            - {name: https, containerPort: 10250, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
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
      volumes:
        - name: tls
          secret:
            secretName: "stowgate-tls"
