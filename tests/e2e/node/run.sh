#!/usr/bin/env bash
# Runs a command in the node's network. Its files and processes remain the host's.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

require_up
# No proxy can be reached from there.
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
# These keep kubectl out of ~/.kube.
export KUBECONFIG=$kubeconfig KUBECACHEDIR=$data/kubectl-cache KUBERC=off
export STOWGATE_E2E_NODE=$here/node.sh
exec nsenter --target "$(init_pid)" --net -- "$@"
