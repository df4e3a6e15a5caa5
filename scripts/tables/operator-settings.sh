#!/usr/bin/env bash
# Refreshes the settings of Rook's operator from a clone of Rook, with its tags: operator-settings.sh CLONE
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/lib.sh"

releases=$(rook_releases "$1" 15)
rows=$(for release in $releases; do
  git -C "$1" show "$release":deploy/{examples/operator.yaml,charts/rook-ceph/templates/configmap.yaml}
done | sed -En 's/^ +(# )?(- name: )?((ROOK|CSI|DISCOVER)_[A-Z0-9_]+)(:.*)?$/\3/p' | sort -u)
write_table volumes/operator_settings.txt "$(span_of "$releases")" "$rows"
