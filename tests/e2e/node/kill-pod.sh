#!/usr/bin/env bash
# Sends SIGKILL to a pod's running containers, as a crash would. Even a forced delete sends SIGTERM
# first. The pod stays, so the kubelet restarts them as its restartPolicy says.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

require_up
filter='labels."io.cri-containerd.kind"==container'
filter+=",labels.\"io.kubernetes.pod.namespace\"==\"$1\""
filter+=",labels.\"io.kubernetes.pod.name\"==\"$2\""
containers=$(node_ctr containers list --quiet "$filter")
running=$(node_ctr tasks list | awk '$3 == "RUNNING" {print $1}')
targets=$(comm -12 <(sort <<<"$containers") <(sort <<<"$running"))
[[ -n $targets ]] || die "pod $1/$2 has no running container"

for container in $targets; do
  node_ctr tasks kill --signal SIGKILL "$container"
done
