{{- define "stowgate.webhookConfigurations" }}
{{- $all := list }}{{ $open := list }}{{ $foreign := list }}{{ $defaulted := list }}{{ $authorised := list }}
{{- $deleted := list }}{{ $protected := list }}{{ $held := list }}{{ $ownGroups := list }}{{ $labelled := list }}
{{- range include "stowgate.families" . | fromYaml }}
{{- $held = concat $held (.holdings | default list) }}
{{- $ownGroups = concat $ownGroups (.protectedGroups | default list) }}
{{- range .resources }}
{{- if not .operations }}{{ else if .onlyIf }}{{ $foreign = append $foreign . }}{{ else if .writesFailClosed }}{{ $all = append $all . }}{{ else }}{{ $open = append $open . }}{{ end }}
{{- if .mutateIf }}{{ $defaulted = append $defaulted . }}{{ end }}
{{- if .alwaysAuthorised }}{{ $authorised = append $authorised . }}{{ end }}
{{- if .deletionsFailClosed }}{{ $protected = append $protected . }}{{ else if .deletionLabel }}{{ $labelled = append $labelled . }}{{ else if .deletion }}{{ $deleted = append $deleted . }}{{ end }}
{{- end }}
{{- end }}
{{- $failurePolicy := ternary "Ignore" .Values.failurePolicy (eq .Values.enforcement "warn") }}
{{- /* The generation follows the spec only after mutation, and only where status is a subresource. */}}
{{- $isJudged := printf "(request.operation != 'UPDATE' || %s)" (include "stowgate.isJudgedUpdate" "object.?spec != oldObject.?spec") }}
{{- with $defaulted }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "stowgate.webhookMetadata" $ | nindent 2 }}
webhooks:
  # Fails open: validation holds without the defaults.
  {{- include "stowgate.webhook" (dict "root" $ "name" "mutate" "path" "/mutate" "failurePolicy" "Ignore" "operations" "CREATE, UPDATE" "resources" .) | nindent 2 }}
    reinvocationPolicy: IfNeeded
    {{- $lacks := "" }}
    {{- range . }}{{ $lacks = printf "%srequest.resource.resource == '%s' ? (%s) : " $lacks .plural .mutateIf }}{{ end }}
    matchConditions:
      - name: may-lack-a-default
        expression: {{ printf "(%strue) && %s" $lacks $isJudged | quote }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "stowgate.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- with $all }}
  {{- include "stowgate.validation" (dict "root" $ "name" "validate" "failurePolicy" $failurePolicy "resources" .) | nindent 2 }}
  {{- end }}
  {{- with $authorised }}
  # Fails closed in every namespace, whatever else is set.
  {{- include "stowgate.webhook" (dict "root" $ "name" "authorise" "path" "/authorise" "failurePolicy" "Fail" "everywhere" true "resources" .) | nindent 2 }}
    matchConditions:
      - name: changes-what-is-judged
        expression: {{ quote $isJudged }}
  {{- end }}
  {{- with $open }}
  # Fails open, as do those below: other people's writes are not ours to risk.
  {{- include "stowgate.validation" (dict "root" $ "name" "advise" "failurePolicy" "Ignore" "resources" .) | nindent 2 }}
  {{- end }}
  {{- range $foreign }}
  {{- include "stowgate.webhook" (dict "root" $ "name" (printf "%s.validate" .plural) "path" "/validate" "failurePolicy" "Ignore" "resources" (list .)) | nindent 2 }}
    matchConditions:
      - name: concerns-ceph
        expression: {{ quote .onlyIf }}
  {{- end }}
  {{- with $deleted }}
  # Fails open: while Stowgate is down, these deletions go through.
  {{- include "stowgate.webhook" (dict "root" $ "name" "delete" "path" "/validate" "failurePolicy" "Ignore" "operations" "DELETE" "resources" .) | nindent 2 }}
  {{- end }}
  {{- range $labelled }}
  {{- $selects := list (dict "key" .deletionLabel "operator" "Exists") }}
  {{- include "stowgate.webhook" (dict "root" $ "name" (printf "%s.delete" .plural) "path" "/validate" "failurePolicy" "Ignore" "operations" "DELETE" "selects" $selects "resources" (list .)) | nindent 2 }}
  {{- end }}
  {{- with $protected }}
  {{- include "stowgate.webhook" (dict "root" $ "name" "protect" "path" "/validate" "failurePolicy" $failurePolicy "operations" "DELETE" "resources" .) | nindent 2 }}
    matchConditions:
      - name: is-not-the-end-of-a-deletion
        expression: >-
          !has(oldObject.metadata.deletionTimestamp)
          && !(request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:kube-controller-manager'])
  {{- end }}
  {{- $namespaces := dict "version" "v1" "plural" "namespaces" "scope" "Cluster" "operations" (list "CREATE" "UPDATE") }}
  {{- $crds := dict "group" "apiextensions.k8s.io" "version" "v1" "plural" "customresourcedefinitions" "scope" "Cluster" }}
  {{- $isLive := "!has(oldObject.metadata.deletionTimestamp)" }}
  {{- if or $held $ownGroups }}
  {{- include "stowgate.webhook" (dict "root" $ "name" "containers" "path" "/validate" "failurePolicy" "Ignore" "operations" "DELETE" "resources" (list $namespaces $crds)) | nindent 2 }}
    matchConditions:
      - name: may-hold-storage
        expression: {{ printf "%s && (request.kind.kind == 'Namespace' || oldObject.spec.group in %s)" $isLive (toJson (uniq $held)) | quote }}
  {{- $selects := list (dict "key" "stowgate.dev/disposable" "operator" "Exists") (dict "key" "stowgate.dev/disposable" "operator" "NotIn" "values" (list "true" "false")) }}
  {{- include "stowgate.webhook" (dict "root" $ "name" "disposable" "path" "/validate" "failurePolicy" "Ignore" "selects" $selects "resources" (list $namespaces)) | nindent 2 }}
  {{- end }}
  {{- with $ownGroups }}
  # These are certainly the storage's own, so they fail closed.
  {{- include "stowgate.webhook" (dict "root" $ "name" "protect-crds" "path" "/validate" "failurePolicy" $failurePolicy "operations" "DELETE" "resources" (list $crds)) | nindent 2 }}
    matchConditions:
      - name: is-the-storages-own
        expression: {{ printf "%s && oldObject.spec.group in %s" $isLive (toJson .) | quote }}
  {{- with $.Values.protectedNamespaces }}
  {{- $name := "kubernetes.io/metadata.name" }}
  {{- $selects := list (dict "key" $name "operator" "In" "values" .) (dict "key" $name "operator" "NotIn" "values" (list $.Release.Namespace)) }}
  {{- include "stowgate.webhook" (dict "root" $ "name" "protect-namespaces" "path" "/validate" "failurePolicy" $failurePolicy "operations" "DELETE" "selects" $selects "resources" (list $namespaces)) | nindent 2 }}
    matchConditions:
      - name: is-not-the-end-of-a-deletion
        expression: {{ quote $isLive }}
  {{- end }}
  {{- end }}
  {{- range $name, $family := include "stowgate.families" . | fromYaml }}
  {{- $asking := list }}
  {{- range $family.resources }}{{ if and .authorisation (not .alwaysAuthorised) }}{{ $asking = append $asking . }}{{ end }}{{ end }}
  {{- if and $family.reconciled $asking }}
  # Fails closed in every namespace, since Stowgate acts on what is stored.
  {{- include "stowgate.webhook" (dict "root" $ "name" (print $name ".authorise") "path" "/authorise" "failurePolicy" "Fail" "everywhere" true "resources" $asking) | nindent 2 }}
    matchConditions:
      - name: changes-the-spec
        expression: request.operation == 'CREATE' || object.?spec != oldObject.?spec
  {{- end }}
  {{- end }}
{{- end }}

{{- /*
While the pods move between cert-manager's certificate and the user's own, both CAs must be trusted.
cainjector owns the field, so Helm cannot write it. A hook makes the configurations anew instead.
*/}}
{{- $isOwn := not (empty .Values.certificates.existingSecret) }}
{{- $bundle := "" }}
{{- if $isOwn }}
{{- $bundle = required "certificates.existingSecret needs certificates.caBundle" .Values.certificates.caBundle }}
{{- end }}
{{- $live := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "stowgate" }}
{{- $isInjected := hasKey (dig "metadata" "annotations" dict $live) "cert-manager.io/inject-ca-from" }}
{{- if and .Release.IsUpgrade $live.webhooks (eq $isOwn $isInjected) }}
{{- $trusted := dig "clientConfig" "caBundle" "" (first $live.webhooks) | b64dec }}
{{- $bundle = printf "%s\n%s\n" (trim $trusted) (trim $bundle) }}
{{- if $isOwn }}
{{- include "stowgate.webhookConfigurations" (merge (dict "caBundle" $bundle "isHook" true) .) }}
{{- end }}
{{- end }}
{{- include "stowgate.webhookConfigurations" (merge (dict "caBundle" $bundle) .) }}
