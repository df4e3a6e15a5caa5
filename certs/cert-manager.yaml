# Generated from manifests/chart by `make generate`.
---
# A self-signed serving certificate would change the root of trust at each renewal, and the API
# server would learn of that before the pods do.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: stowgate-ca
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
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
kind: Certificate
metadata:
  name: stowgate
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  secretName: stowgate-tls
  dnsNames:
    - stowgate.stowgate-system.svc
  usages: [digital signature, server auth]
  duration: 2160h
  renewBefore: 720h
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef: {group: cert-manager.io, kind: Issuer, name: stowgate-ca}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: stowgate-self-signed
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: stowgate-ca
  namespace: "stowgate-system"
  labels:
    app.kubernetes.io/name: stowgate
spec:
  ca:
    secretName: stowgate-ca
