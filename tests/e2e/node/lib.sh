# shellcheck shell=bash disable=SC2034
# Paths, addresses and functions that all of the node's scripts share.

set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
repo=$(realpath "$here/../../..")
state=$(realpath -m "${STOWGATE_E2E_DIR:-$repo/.e2e/state}")
cache=$(realpath -m "${STOWGATE_E2E_CACHE:-$repo/.e2e/cache}")
export STOWGATE_E2E_DIR=$state STOWGATE_E2E_CACHE=$cache

logs=$state/logs
data=$state/data
kubeconfig=$state/kubeconfig
ceph_archive=$cache/ceph-20.tar
# Only a folder that holds this file is ever emptied.
marker=$state/.stowgate-node
cgroup_name=stowgate-e2e-$(printf %s "$state" | sha256sum | cut -c1-12)

# Every node has a network namespace to itself, so all can use the same addresses.
node_name=node1
node_ip=10.200.0.1
pod_range=10.244.0.0/24 # Also in config/cni.
service_range=10.96.0.0/24
api_service_ip=10.96.0.1

say() { echo "node: $*" >&2; }

die() {
  say "$@"
  exit 1
}

require_root() {
  [[ $(uname -s) == Linux ]] || die "the test node needs Linux"
  ((EUID == 0)) || die "the test node needs root"
}

require_programs() {
  local program
  for program; do
    type -P "$program" >/dev/null || die "$program is not on PATH"
  done
}

# Prints the host's id of the node's process 1. The cgroup tells it from a recycled id.
init_pid() {
  local pid
  pid=$(cat "$data/init.pid" 2>/dev/null) && grep -qsF "/$cgroup_name" "/proc/$pid/cgroup" && echo "$pid"
}

require_up() {
  init_pid >/dev/null || die "no node is up in $state; run 'node.sh up'"
}

# Runs containerd's client inside the node, where its socket and its mounts are.
node_ctr() {
  nsenter --target "$(init_pid)" --mount --net --pid ctr --namespace k8s.io "$@"
}

node_kubectl() { "$here/run.sh" kubectl "$@"; }

# Holds the cache until this script ends, since nodes side by side share it.
lock_cache() {
  mkdir -p "$cache"
  exec {cache_lock}>"$cache/lock"
  flock "$cache_lock"
}
