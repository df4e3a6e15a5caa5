#!/usr/bin/env bash
# Imports a docker-archive into the node.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

require_up
[[ -f $1 ]] || die "$1 is not a file"
# Through stdin, because the node does not see all of the host's paths.
node_ctr images import - <"$1" >/dev/null
