#!/usr/bin/env bash
# Starts a fresh node and waits until it can run pods. Cleans up after itself if it cannot.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

check_host() {
  require_programs etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl
  [[ -s $cache/pause.tar && -s $ceph_archive ]] || die "no images in $cache; run 'node.sh prepare'"
  [[ -e /proc/sys/net/bridge ]] || modprobe br_netfilter || die "the kernel needs br_netfilter"
  case $state/ in
    /run/* | /var/lib/* | /var/log/*) die "the node cannot see $state; choose another STOWGATE_E2E_DIR" ;;
  esac
  [[ -e $marker || -z $(ls -A "$state" 2>/dev/null) ]] ||
    die "$state holds other files; choose another STOWGATE_E2E_DIR"
  ! init_pid >/dev/null || die "a node is already up in $state; run 'node.sh down'"
}

# await WHAT COMMAND...
await() {
  local what=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" &>"$logs/await.log"; do
    [[ -e /proc/$supervisor ]] || die "stopped while waiting for $what"
    ((SECONDS < deadline)) || die "timed out waiting for $what: $(<"$logs/await.log")"
    sleep 0.3
  done
}

# The taint outlasts the Ready condition by a moment, and pods wait for both.
node_is_ready() {
  local template='{.status.conditions[?(@.type=="Ready")].status}{.spec.taints}'
  [[ $(node_kubectl get node "$node_name" --output "jsonpath=$template") == True ]]
}

service_is_routed() {
  node_kubectl --server "https://$api_service_ip" --request-timeout 2s get --raw /readyz
}

give_up() {
  jobs -pr | xargs -r kill -KILL
  [[ ! -e $logs/init.log ]] || cat "$logs/init.log" >&2
  "$here/down.sh"
  say "failed to start; the logs are in $logs"
}

check_host
"$here/down.sh"
mkdir -p "$state"
touch "$marker"
rm -rf "$logs"
mkdir "$logs" "$data"

trap give_up EXIT
"$here/credentials.sh" &>"$logs/credentials.log" || die "cannot make certificates: $(<"$logs/credentials.log")"
# The namespaces have no names, so they cannot clash with another node's or outlive process 1.
env -i PATH="$PATH" HOME="$data" STOWGATE_E2E_DIR="$state" \
  setsid unshare --net --mount --uts --ipc --pid --fork --kill-child "$here/isolate.sh" \
  </dev/null &>"$logs/init.log" &
supervisor=$!

await containerd test -s "$logs/containerd.log"
await containerd node_ctr version
"$here/load.sh" "$cache/pause.tar"
"$here/load.sh" "$ceph_archive"
# The default image of a new cluster, so that it needs no registry.
"$here/tag.sh" localhost/ceph:debian quay.io/ceph/ceph:v20.2.4
await "the node to be Ready" node_is_ready
await "the default service account" node_kubectl get serviceaccount default
await kube-proxy service_is_routed
trap - EXIT
say "ready after $SECONDS s"
