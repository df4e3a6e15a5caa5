#!/usr/bin/env bash
# Process 1 of the node, first half: gives it a cgroup, a network and a view of the file system in
# which every default path works and none is the host's.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"
source "$here/cgroup.sh"

set_up_network() {
  ip link set lo up
  # The API server cannot advertise loopback to pods, so a bridge with no ports holds its address.
  ip link add node0 type bridge
  ip address add "$node_ip/24" dev node0
  ip link set node0 up
  ip route add "$service_range" dev node0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

# The kubelet sets these for the whole machine, unless it reads that they are set already.
shield_kernel_settings() {
  local setting copy
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    copy=$(mktemp -p /run)
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
}

# Rook formats disks from privileged pods, so the node gets none of the host's.
hide_devices() {
  mkdir /run/dev
  mount -t tmpfs -o mode=755 dev /run/dev
  mkdir /run/dev/{pts,shm}
  cp -a /dev/{fd,full,fuse,kmsg,loop-control,null,random,stderr,stdin,stdout,tty,urandom,zero} /run/dev
  mount -t devpts -o ptmxmode=666 devpts /run/dev/pts
  ln -s pts/ptmx /run/dev/ptmx
  mount --move /run/dev /dev
}

set_up_mounts() {
  mount -t proc proc /proc
  cgroup_mount
  mount -t tmpfs run /run
  hide_devices
  mkdir "$data/lib"
  mount --bind "$data/lib" /var/lib
  mount --bind "$logs" /var/log
  shield_kernel_settings
  mount --make-rshared /
}

(($$ == 1)) || die "only 'node.sh up' may run this"

if [[ ${1:-} != --in-cgroup ]]; then
  cgroup_join
  # /proc is still the host's, so this is the id by which the host knows us.
  read -r pid _ </proc/self/stat
  echo "$pid" >"$data/init.pid"
  exec unshare --cgroup "$0" --in-cgroup
fi

set_up_mounts
set_up_network
echo "$node_name" >/proc/sys/kernel/hostname
exec "$here/daemons.sh"
