# Generated from manifests/chart by `make generate`.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stowgate
  labels:
    app.kubernetes.io/name: stowgate
  annotations:
    cert-manager.io/inject-ca-from: stowgate-system/stowgate
webhooks:
  # Fails open: validation holds without the defaults.
  - name: mutate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /mutate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [fleet.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [fleets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmonclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmons]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    reinvocationPolicy: IfNeeded
    matchConditions:
      - name: may-lack-a-default
        expression: "(request.resource.resource == 'cephcosidrivers' ? (request.operation == 'CREATE' || !(object.?spec.?deploymentStrategy.orValue('') in ['Auto', 'Always', 'Never']) || object.metadata.?annotations[?'stowgate.dev/driver-namespace'] != oldObject.metadata.?annotations[?'stowgate.dev/driver-namespace']) : request.resource.resource == 'fleets' ? (request.operation == 'UPDATE' ? object.metadata.?annotations[?'stowgate.dev/uninstall'].hasValue() : [object.?spec.?plugin.?distributedStorage.?storage].exists(storage, storage.hasValue() && ([storage.?dataDirHostPath, storage.?monitor.?count, storage.?manager.?count].exists(it, it.orValue('') in [dyn(''), dyn(null)]) || storage.?storage.?nodes.hasValue() && storage.?storage.?useAllNodes.orValue('') in [dyn(''), dyn(null)]))) : request.resource.resource == 'cephclusters' ? ([object.?spec.?fsid, object.?spec.?monServiceName, object.?spec.?monImage.?registry, object.?spec.?monImage.?tag] .exists(it, it.orValue('') in [dyn(''), dyn(null)])) : request.resource.resource == 'cephmonclusters' ? ([object.?spec.?clusterName, object.?spec.?cephConfConfigMapName, object.?spec.?image.?registry, object.?spec.?image.?tag, object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/daemonType']].exists(it, it.orValue('') in [dyn(''), dyn(null)]) || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName) : request.resource.resource == 'cephmons' ? (object.?spec.?port.orValue(0) in [dyn(0), dyn(''), dyn(null)] || object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName) : request.resource.resource == 'managedfusionofferings' ? ([object.?spec.?kind, object.?spec.?release].exists(it, it.orValue('') in [dyn(''), dyn(null)])) : true) && (request.operation != 'UPDATE' || (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations && [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].exists(both, [0, 1].exists(side, size(both[side]) > 64 || both[side].exists(key, (key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion') && both[0][?key] != both[1][?key])))) && (!has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([]))))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: stowgate
  labels:
    app.kubernetes.io/name: stowgate
  annotations:
    cert-manager.io/inject-ca-from: stowgate-system/stowgate
webhooks:
  - name: validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [fleet.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [fleets]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephclusters]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmonclusters]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmons]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [dataprotection.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [storageproviders]
        operations: [CREATE]
        scope: Cluster
      - apiGroups: [storage.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [storageproviders]
        operations: [CREATE]
        scope: Cluster
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephclusters]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpools]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystems]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectstores]
        operations: [CREATE]
        scope: Namespaced
  - name: update.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [fleet.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [fleets]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephclusters]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmonclusters]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmons]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [dataprotection.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [storageproviders]
        operations: [UPDATE]
        scope: Cluster
      - apiGroups: [storage.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [storageproviders]
        operations: [UPDATE]
        scope: Cluster
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephclusters]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpools]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystems]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectstores]
        operations: [UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-what-is-judged
        expression: "(object.metadata.generation != oldObject.metadata.generation || object.metadata.?annotations != oldObject.metadata.?annotations && [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].exists(both, [0, 1].exists(side, size(both[side]) > 64 || both[side].exists(key, (key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion') && both[0][?key] != both[1][?key])))) && (!has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([])))"
  # Fails closed in every namespace, whatever else is set.
  - name: authorise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /authorise}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-what-is-judged
        expression: "(request.operation != 'UPDATE' || (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations && [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].exists(both, [0, 1].exists(side, size(both[side]) > 64 || both[side].exists(key, (key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion') && both[0][?key] != both[1][?key])))) && (!has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([]))))"
  # Fails open, as do those below: other people's writes are not ours to risk.
  - name: advise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [cluster.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [attachedclusters]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ocs.openshift.io]
        apiVersions: [v1alpha1]
        resources: [storageclients]
        operations: [CREATE]
        scope: "*"
      - apiGroups: [dataprotection.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [backuprepos]
        operations: [CREATE]
        scope: Cluster
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectstoreusers]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectzones]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectzonegroups]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectrealms]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephbuckettopics]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephbucketnotifications]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpoolradosnamespaces]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystemsubvolumegroups]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephclients]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephnfses]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephrbdmirrors]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystemmirrors]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [objectbucket.io]
        apiVersions: [v1alpha1]
        resources: [objectbucketclaims]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [drivers]
        operations: [CREATE]
        scope: Namespaced
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [operatorconfigs]
        operations: [CREATE]
        scope: Namespaced
  - name: update.advise.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [cluster.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [attachedclusters]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ocs.openshift.io]
        apiVersions: [v1alpha1]
        resources: [storageclients]
        operations: [UPDATE]
        scope: "*"
      - apiGroups: [dataprotection.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [backuprepos]
        operations: [UPDATE]
        scope: Cluster
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectstoreusers]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectzones]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectzonegroups]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectrealms]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephbuckettopics]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephbucketnotifications]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpoolradosnamespaces]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystemsubvolumegroups]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephclients]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephnfses]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephrbdmirrors]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystemmirrors]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [objectbucket.io]
        apiVersions: [v1alpha1]
        resources: [objectbucketclaims]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [drivers]
        operations: [UPDATE]
        scope: Namespaced
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [operatorconfigs]
        operations: [UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changes-what-is-judged
        expression: "(object.metadata.generation != oldObject.metadata.generation || object.metadata.?annotations != oldObject.metadata.?annotations && [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].exists(both, [0, 1].exists(side, size(both[side]) > 64 || both[side].exists(key, (key.startsWith('stowgate.dev/') || key == 'rook.io/force-deletion') && both[0][?key] != both[1][?key])))) && (!has(oldObject.metadata.deletionTimestamp) || oldObject.metadata.?finalizers.orValue([]).all(name, name in object.metadata.?finalizers.orValue([])))"
  - name: storageclasses.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [storage.k8s.io]
        apiVersions: [v1]
        resources: [storageclasses]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: concerns-ceph
        expression: "object.provisioner.contains('ceph') || object.provisioner.contains('rook')"
  - name: volumesnapshotclasses.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [snapshot.storage.k8s.io]
        apiVersions: [v1]
        resources: [volumesnapshotclasses]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: concerns-ceph
        expression: "object.driver.contains('ceph') || object.driver.contains('rook')"
  - name: persistentvolumeclaims.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [persistentvolumeclaims]
        operations: [CREATE]
        scope: Namespaced
    matchConditions:
      - name: concerns-ceph
        expression: "object.spec.?volumeName.orValue('') == '' && !has(object.spec.selector) && (has(object.spec.dataSource) || object.spec.accessModes.exists(mode, mode.endsWith('Many')))"
  - name: persistentvolumes.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [persistentvolumes]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: concerns-ceph
        expression: "object.spec.?csi.?driver.orValue('').endsWith('.csi.ceph.com') && (request.operation == 'UPDATE' ? object.spec.persistentVolumeReclaimPolicy == 'Delete' && oldObject.spec.persistentVolumeReclaimPolicy != 'Delete' : !('pv.kubernetes.io/provisioned-by' in object.metadata.?annotations.orValue({})) || object.spec.persistentVolumeReclaimPolicy == 'Delete' && !object.metadata.name.endsWith(object.spec.?claimRef.?uid.orValue('/')))"
  - name: bucketclasses.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        resources: [bucketclasses]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: concerns-ceph
        expression: "object.driverName.endsWith('ceph.objectstorage.k8s.io')"
  - name: bucketaccessclasses.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [objectstorage.k8s.io]
        apiVersions: [v1alpha1]
        resources: [bucketaccessclasses]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: concerns-ceph
        expression: "object.driverName.endsWith('ceph.objectstorage.k8s.io')"
  - name: configmaps.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: concerns-ceph
        expression: "request.?name.orValue('') in ['rook-config-override', 'rook-ceph-operator-config']"
  - name: deployments.validate.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [UPDATE]
        scope: Namespaced
    matchConditions:
      - name: concerns-ceph
        expression: "request.?name.orValue('') == 'rook-ceph-operator'"
  # Fails open: while Stowgate is down, these deletions go through.
  - name: delete.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephcosidrivers]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [fleet.kurator.dev]
        apiVersions: [v1alpha1]
        resources: [fleets]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.k8s.pgc.umn.edu]
        apiVersions: [v1alpha1]
        resources: [cephmons]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [misf.ibm.com]
        apiVersions: [v1alpha1]
        resources: [managedfusionofferings]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [dataprotection.kubeblocks.io]
        apiVersions: [v1alpha1]
        resources: [storageproviders]
        operations: [DELETE]
        scope: Cluster
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [drivers]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [csi.ceph.io]
        apiVersions: [v1]
        resources: [clientprofiles]
        operations: [DELETE]
        scope: Namespaced
  - name: helmreleases.delete.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {"matchExpressions":[{"key":"fleet.kurator.dev/plugin","operator":"Exists"}]}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [helm.toolkit.fluxcd.io]
        apiVersions: [v2]
        resources: [helmreleases]
        operations: [DELETE]
        scope: Namespaced
  - name: persistentvolumeclaims.delete.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {"matchExpressions":[{"key":"ceph.rook.io/DeviceSet","operator":"Exists"}]}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [persistentvolumeclaims]
        operations: [DELETE]
        scope: Namespaced
  - name: protect.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephclusters]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpools]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystems]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectstores]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephobjectzones]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephblockpoolradosnamespaces]
        operations: [DELETE]
        scope: Namespaced
      - apiGroups: [ceph.rook.io]
        apiVersions: [v1]
        resources: [cephfilesystemsubvolumegroups]
        operations: [DELETE]
        scope: Namespaced
    matchConditions:
      - name: is-not-the-end-of-a-deletion
        expression: >-
          !has(oldObject.metadata.deletionTimestamp)
          && !(request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:kube-controller-manager'])
  - name: containers.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [DELETE]
        scope: Cluster
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [DELETE]
        scope: Cluster
    matchConditions:
      - name: may-hold-storage
        expression: "!has(oldObject.metadata.deletionTimestamp) && (request.kind.kind == 'Namespace' || oldObject.spec.group in [\"fleet.kurator.dev\",\"helm.toolkit.fluxcd.io\",\"ceph.k8s.pgc.umn.edu\",\"misf.ibm.com\",\"csi.ceph.io\",\"snapshot.storage.k8s.io\"])"
  - name: disposable.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 5
    objectSelector: {"matchExpressions":[{"key":"stowgate.dev/disposable","operator":"Exists"},{"key":"stowgate.dev/disposable","operator":"NotIn","values":["true","false"]}]}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [CREATE, UPDATE]
        scope: Cluster
  # These are certainly the storage's own, so they fail closed.
  - name: protect-crds.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions]
        operations: [DELETE]
        scope: Cluster
    matchConditions:
      - name: is-the-storages-own
        expression: "!has(oldObject.metadata.deletionTimestamp) && oldObject.spec.group in [\"ceph.rook.io\",\"objectbucket.io\"]"
  - name: protect-namespaces.stowgate.dev
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    objectSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"In","values":["rook-ceph"]},{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["stowgate-system"]}]}
    clientConfig:
      service: {namespace: "stowgate-system", name: stowgate, port: 443, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [DELETE]
        scope: Cluster
    matchConditions:
      - name: is-not-the-end-of-a-deletion
        expression: "!has(oldObject.metadata.deletionTimestamp)"
