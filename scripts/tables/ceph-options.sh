#!/usr/bin/env bash
# Refreshes the names of Ceph's options from a release's own programs. It needs no cluster.
#   ceph-options.sh docker run --rm quay.io/ceph/ceph:v20.2.4
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/lib.sh"

version=$("$@" ceph --version | cut -d' ' -f3)
# The two that are left out describe the process, and are no options.
rows=$("$@" ceph-conf --conf /dev/null --dump-all | sed -n 's/ = .*//p' | grep -vx -e cluster -e name | sort -u)
write_table rook/ceph_options.txt "Ceph $version" "$rows"
