apiVersion: v1
kind: Namespace
metadata:
  name: stowgate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
