{{- $id := "rook-secret-deletion" }}
{{- $level := .Values.enforcement }}
{{- if hasKey .Values.rules $id }}{{ $level = get .Values.rules $id | default "off" }}{{ end }}
{{- if and .Values.kinds.rook (ne $level "off") -}}
# The API server enforces this rule by itself, so that no Secret is ever sent to Stowgate.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stowgate
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  # Nothing here can fail, and if it did, other people's Secrets are not ours to hold up.
  failurePolicy: Ignore
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {{ toJson .Values.namespaceSelector }}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [DELETE], scope: Namespaced}
  matchConditions:
    - name: is-a-key-of-rooks
      expression: >-
        oldObject.metadata.name == 'rook-ceph-mon'
        || oldObject.metadata.name.startsWith('rook-ceph-osd-encryption-key-')
    # An external cluster's holds the words "mon-secret" in place of a key, and can be imported again.
    - name: is-not-an-external-clusters
      expression: oldObject.?data[?'mon-secret'].orValue('') != '{{ b64enc "mon-secret" }}'
    - name: is-not-the-end-of-a-deletion
      expression: >-
        !has(oldObject.metadata.deletionTimestamp)
        && !(request.userInfo.username in [
        'system:serviceaccount:kube-system:generic-garbage-collector',
        'system:serviceaccount:kube-system:namespace-controller',
        'system:kube-controller-manager'])
    - name: is-not-rook
      expression: >-
        !({{ toJson .Values.protectedNamespaces }} + [request.namespace])
        .exists(home, request.userInfo.username == 'system:serviceaccount:' + home + ':rook-ceph-system')
  variables:
    - name: waivers
      expression: oldObject.metadata.?annotations[?'stowgate.dev/allow'].orValue('').split(',').map(entry, entry.trim())
    - name: disposable
      expression: "has(namespaceObject.metadata.labels) && 'stowgate.dev/disposable' in namespaceObject.metadata.labels ? namespaceObject.metadata.labels['stowgate.dev/disposable'] : 'false'"
  validations:
    - expression: >-
        variables.waivers.exists(entry, entry == '{{ $id }}' || entry.startsWith('{{ $id }}@'))
        || variables.disposable == 'true'
        || has(namespaceObject.metadata.deletionTimestamp)
      reason: Forbidden
      messageExpression: >-
        'Secret "' + oldObject.metadata.name + '" holds '
        + (oldObject.metadata.name == 'rook-ceph-mon' ? 'the fsid and the keys by which Rook knows its cluster' : "the key to an encrypted OSD's disk")
        + (variables.disposable == 'false' ? '' : '; the label stowgate.dev/disposable of its namespace is "' + variables.disposable + '", and only true counts')
        + ' [{{ $id }}]. To go ahead, first run: kubectl annotate secrets ' + oldObject.metadata.name
        + ' -n ' + request.namespace + ' --overwrite stowgate.dev/allow={{ $id }}'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stowgate
  labels:
    {{- include "stowgate.labels" . | nindent 4 }}
spec:
  policyName: stowgate
  validationActions: [{{ eq $level "deny" | ternary "Deny" "Warn" }}]
{{- end }}
