# What the generated trees are made of. Every folder gets the files, and its kustomization some of the steps.
files:
  objects.yaml:
    - {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {name: fast, labels: {tier: hot}}, spec: {replicated: {size: 1}, parameters: {a: b}}}
    - {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {name: slow, namespace: old}, spec: {replicated: {size: 2}}}
    - apiVersion: ceph.rook.io/v1
      kind: CephBlockPool
      metadata: {name: template, annotations: {config.kubernetes.io/local-config: "true"}}
    - apiVersion: ceph.rook.io/v1
      kind: CephCluster
      metadata: {name: main}
      spec: {cephVersion: {image: ceph}, storage: {nodes: [{name: a}, {name: b}]}}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: block}, provisioner: rbd.csi.ceph.com, parameters: {pool: fast}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: block}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: block, volumeName: disk}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: rook-ceph-operator}
      spec: {template: {spec: {containers: [{name: operator, image: "rook/ceph:v1.16.0"}, {name: side, image: "a:5000/b@sha256:0"}]}}}
  size.yaml:
    - {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {name: fast}, spec: {replicated: {size: 3}, parameters: {a: null}}}
  nodes.yaml:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: main}, spec: {storage: {nodes: [{name: c}]}}}
    - {apiVersion: ceph.rook.io/v1, kind: CephBlockPool, metadata: {name: slow, namespace: old}, spec: {$patch: replace, failureDomain: osd}}
  operations.yaml:
    - [{op: replace, path: /spec/failureDomain, value: zone}, {op: add, path: /spec/crushRoot, value: a}]
  paths.yaml:
    - images: [{kind: CephCluster, path: spec/cephVersion/image}]
      nameReference: [{kind: CephBlockPool, fieldSpecs: [{kind: StorageClass, path: parameters/pool}]}]
  transformer.yaml:
    - apiVersion: builtin
      kind: PatchTransformer
      metadata: {name: a}
      target: {kind: CephBlockPool}
      patch: "[{\"op\": \"add\", \"path\": \"/spec/application\", \"value\": \"rbd\"}]"
  namespace.yaml:
    - {apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: a, namespace: unset}, unsetOnly: true}
steps:
  - namespace: rook-ceph
  - namespace: other
  - namePrefix: a-
  - nameSuffix: -z
  - {namePrefix: b-, nameSuffix: -y}
  - commonLabels: {site: east}
  - labels: [{pairs: {tier: cold}}]
  - commonAnnotations: {team: storage}
  - configurations: [paths.yaml]
  - images: [{name: ceph, newName: quay.io/ceph/ceph, newTag: v19.2.3}]
  - images: [{name: rook/ceph, newTag: v1.18.0}, {name: "a:5000/b", newName: c}]
  - patches: [{path: size.yaml}]
  - patchesStrategicMerge: [size.yaml, nodes.yaml]
  - patches: [{path: nodes.yaml}]
  - patches: [{path: size.yaml, target: {kind: CephBlockPool, name: "s.*"}}]
  - patches: [{path: size.yaml, target: {labelSelector: site=east, kind: CephBlockPool}}]
  - patches: [{path: size.yaml, target: {annotationSelector: team, kind: CephBlockPool, name: a-fast}}]
  - patches: [{path: operations.yaml, target: {labelSelector: "tier in (hot)", group: ceph.rook.io, version: v1}}]
  - patches: [{path: operations.yaml, target: {namespace: default, kind: CephBlockPool}}]
  - patches: [{path: operations.yaml, target: {namespace: old}}]
  - patchesJson6902: [{path: operations.yaml, target: {kind: CephBlockPool, name: fast, namespace: rook-ceph}}]
  - patchesJSON6902: [{Patch: "- {op: replace, path: /metadata/name, value: renamed}", Target: {kind: CephBlockPool, name: fast}}]
  - patches: [{patch: "- {op: add, path: /spec/storage/nodes/-, value: {name: d}}", target: {kind: CephCluster}}]
  - patches: [{patch: "- {op: replace, path: /metadata/name, value: disks}", target: {kind: StorageClass}}]
  - patches: [{patch: "{apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}", target: {name: slow}}]
  - patches:
      - patch: "{apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: second}}"
        target: {kind: CephCluster}
        options: {allowNameChange: true}
  - patches:
      - patch: |
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: rook-ceph-operator}
          spec: {template: {spec: {containers: [{name: side, env: [{name: A, value: b}]}]}}}
  - configMapGenerator: [{name: settings, literals: [pool=chosen]}]
  - replacements:
      - source: {kind: CephCluster}
        targets: [{select: {kind: StorageClass}, fieldPaths: [parameters.pool]}]
  - replacements:
      - source: {kind: CephCluster}
        targets: [{select: {kind: CephBlockPool}, reject: [{name: slow}], fieldPaths: [spec.deviceClass], options: {create: true}}]
  - transformers: [transformer.yaml]
  - transformers: [namespace.yaml]
