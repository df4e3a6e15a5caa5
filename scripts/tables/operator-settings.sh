#!/usr/bin/env bash
# Refreshes the settings of Rook's operator from a clone of Rook, with its tags: operator-settings.sh CLONE
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/lib.sh"

releases=$(rook_releases "$1" 15)
offered() {
  git -C "$1" show "$2":deploy/{examples/operator.yaml,charts/rook-ceph/templates/configmap.yaml} |
    sed -En 's/^ +(# )?(- name: )?((ROOK|CSI|DISCOVER)_[A-Z0-9_]+)(:.*)?$/\3/p'
}
names=$(for release in $releases; do offered "$1" "$release"; done | sort -u)
# A setting that the newest release neither offers nor has in its code is followed by the last minor that does.
rows=$(for release in $releases; do
  { offered "$1" "$release" && git -C "$1" grep -howF "$names" "$release" -- pkg cmd ':!*_test.go'; } |
    sed "s/$/ $(minor_of "$release")/"
done | awk '{ last[$1] = $2; newest = $2 } END { for (name in last) print name (last[name] == newest ? "" : " " last[name]) }' | sort)
write_table volumes/operator_settings.txt "$(span_of "$releases")" "$rows"
