#!/usr/bin/env bash
# Rewrites every generated file: generate.sh STOWGATE. Tests fail where one has drifted.
set -euo pipefail
stowgate=$(realpath "$1")
cd "$(dirname "$0")/.."

notice="# Generated from manifests/chart by \`make generate\`."

# render TEMPLATE [FLAG...]
render() {
  echo "$notice"
  KUBECONFIG=/dev/null helm template stowgate manifests/chart --namespace stowgate-system \
    --show-only "templates/$1.yaml" "${@:2}" | grep -v -e '^# Source:' -e '^$'
}

# What naming one family adds to the default install.
component() {
  local family=$1 folder=manifests/components/$1 more=()
  [[ $family != cosi ]] || more=(--show-only templates/cosi-driver.yaml)
  mkdir -p "$folder"
  render reconcilers --set "reconcile=$family" "${more[@]}" >"$folder/rbac.yaml"
  cat >"$folder/kustomization.yaml" <<YAML
$notice
# Has Stowgate reconcile $family. Run \`stowgate crds --install $family\` first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {group: apps, kind: Deployment, name: stowgate}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --reconcile=$family}
YAML
  local webhook
  webhook=$(render webhooks --set "reconcile=$family" | sed -n "/- name: $family.authorise/,\$p")
  [[ -n $webhook ]] || return 0
  printf '%s\n' "$notice" '- op: add' '  path: /webhooks/-' '  value:' "${webhook/- /  }" >"$folder/webhook.yaml"
  printf '%s\n' '  - target: {kind: ValidatingWebhookConfiguration, name: stowgate}' '    path: webhook.yaml' \
    >>"$folder/kustomization.yaml"
}

rm -f docs/rules/*.md manifests/chart/kinds/*.yaml
"$stowgate" generate .
"$stowgate" rules | awk 'NR > 1 { print $1 }' >manifests/chart/files/rules.txt
rm -rf manifests/crds/*.yaml manifests/components
for file in manifests/chart/kinds/*.yaml; do
  family=$(basename "$file" .yaml)
  crds=$("$stowgate" crds "$family")
  [[ -n $crds ]] || continue
  echo "$crds" >"manifests/crds/$family.yaml"
  component "$family"
done
for part in rbac workload webhooks secrets-policy; do
  render "$part" >"manifests/install/$part.yaml"
done
render certificates >certs/cert-manager.yaml
