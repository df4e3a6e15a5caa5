#!/usr/bin/env bash
# Refreshes the fields of Rook's kinds from the CRDs in a clone of Rook, with its tags: rook-fields.sh CLONE
# It needs jq, and the yq that wraps it, as Debian's does.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/lib.sh"

releases=$(rook_releases "$1" 9)
# shellcheck disable=SC2016 # jq expands it.
rows=$(for release in $releases; do
  git -C "$1" show "$release:deploy/examples/crds.yaml" | yq --argjson minor "$(minor_of "$release")" '. + {$minor}'
done | jq --slurp --raw-output --from-file "$(dirname "$0")/rook-fields.jq")
write_table rook/fields.txt "$(span_of "$releases")" "$rows"
