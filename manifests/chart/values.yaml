image:
  # No image is published: build one with `make image`, push it, and name it here.
  repository: stowgate
  # The chart's appVersion if empty. May end in @sha256:...
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The families to default and check, wherever their CRDs exist. Each brings its webhook rules, and
# rights to read.
kinds:
  cosi: true
  offering: true
  fleet: true
  provider: true
  monitors: true
  rook: true
  volumes: true

# The families to run, as in [cosi, fleet]: any of cosi, offering, fleet, provider and monitors. Each
# brings its CRDs and its rights to write, and stands aside for its upstream operator.
#   unset  Stowgate only judges. Helm fails if that would leave Stowgate's own objects unreconciled.
#   none   the same, and Helm does not look
#   all    names every family
#   auto   brings every family's CRDs and rights, and reconciles the kinds whose CRD is Stowgate's own
reconcile: []

# With warn, every denial is a warning, except those of authorisation.
enforcement: deny
# Deletions and edits are denied where there is evidence that they lose data. This denies them
# wherever they might, in a new and empty cluster too.
protectData: false
# The namespaces of Rook's operator and its clusters. They cannot be deleted while Stowgate is down,
# unless the release itself is in one.
protectedNamespaces: [rook-ceph]
# A level for single rules, by id: deny, warn or "off". It beats the two settings above.
rules: {}
# What becomes of a write to Ceph's own kinds while Stowgate is down: Fail or Ignore. With
# enforcement: warn it is Ignore.
failurePolicy: Fail
# The namespaces to judge; all if empty. Neither this nor failurePolicy touches authorisation.
namespaceSelector: {}
logLevel: info

crds:
  # Installs the CRDs of the families in reconcile, before each install and upgrade. It never
  # overwrites another project's CRD, and uninstalling removes none.
  install: true

cosi:
  # Where the driver runs. The release's namespace if empty.
  namespace: ""
  # Other namespaces in which a CephCOSIDriver is served.
  sourceNamespaces: [default, rook-ceph]
  defaultStrategy: Auto
  # Turn off where Rook has already made objectstorage-provisioner in that namespace.
  createServiceAccount: true

offering:
  # The provider's RSA public key in PEM. With it, tickets' signatures are verified.
  ticketPublicKey: ""
  # A mirror of Red Hat's operator index. Without a tag or digest it gets the release's, as in v4.16.
  catalogImage: ""

openshift:
  # Lets the COSI driver use the SCC nonroot-v2, which its fixed user id needs.
  enabled: false
  # With that on, the same for the default ServiceAccount of these namespaces, as which monitors run.
  monitorNamespaces: []

certificates:
  # A kubernetes.io/tls Secret to use in place of cert-manager, valid for
  # stowgate.<namespace>.svc. It needs caBundle, the PEM of its CA.
  existingSecret: ""
  caBundle: ""
  # The serving certificate's lifetime, and how long before its end it is renewed.
  duration: 2160h
  renewBefore: 720h

webhook:
  # A private GKE control plane reaches pods only on 443 and 10250.
  port: 10250
  # For a control plane that cannot reach pod addresses, as on EKS with a custom CNI. It needs
  # another port, since 10250 is the kubelet's, and breaks Pod Security restricted.
  hostNetwork: false

# With either list set, a NetworkPolicy lets only those sources reach the webhook's port. The port for
# metrics and probes stays open. A wrong list has the effect of Stowgate being down.
networkPolicy:
  # The addresses from which the API servers' calls arrive, as in [10.0.0.0/28].
  apiServerCIDRs: []
  # Entries of a NetworkPolicy's `from`, for calls that arrive through pods such as Konnectivity's agents.
  apiServerPeers: []

metrics:
  port: 9090
  # How often each replica audits the stored objects for stowgate_stored_findings; 0 for never.
  auditSeconds: 300
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  # Added to all three, for your Prometheus' selectors.
  labels: {}

replicas: 2
# How long a stopping pod goes on serving, while the Service's endpoints catch up.
drainSeconds: 10
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 256Mi
priorityClassName: ""
nodeSelector: {}
tolerations: []
podAnnotations: {}

# Do not set this. The chart tells by it that --reuse-values has put an older chart's defaults in
# place of these.
valuesFormat: 2
