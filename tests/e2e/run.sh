#!/usr/bin/env bash
# Runs the end-to-end tests that the arguments pick, each on a fresh node: run.sh [FILTER] [--skip FILTER]
set -euo pipefail
cd "$(dirname "$0")/../.."
node=tests/e2e/node/node.sh

"$node" prepare
image=$("$node" image)
tests=$(cargo test --locked --test e2e --no-run --message-format json-render-diagnostics |
  sed -n 's|.*"executable":"\([^"]*/e2e-[^"]*\)".*|\1|p')
mapfile -t names < <("$tests" --list --format terse "$@" | sed -n 's/: test$//p')
[[ ${#names[@]} -gt 0 ]] || { echo "no test matches $*" >&2 && exit 1; }

trap '"$node" down' EXIT
for name in "${names[@]}"; do
  "$node" down
  "$node" up
  "$node" load "$image"
  "$node" run "$tests" --exact --nocapture "$name"
done
echo "${#names[@]} passed, 0 failed"
