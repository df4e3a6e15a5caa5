#!/usr/bin/env bash
# Gives an image on the node a further name.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

require_up
node_ctr images tag "$1" "$2" >/dev/null
