#!/usr/bin/env bash
# Adds an empty disk, which is a loop device over a file. With --spares, shows free loop devices instead.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

# ceph-volume wants a record of each device from udev, which the node does not run.
show_to_node() {
  cp -a --remove-destination "$1" "$root/dev"
  mkdir -p "$root/run/udev/data"
  touch "$root/run/udev/data/b$(<"/sys/block/${1##*/}/dev")"
}

require_up
root=/proc/$(init_pid)/root
mkdir -p "$data/disks"
# The kubelet puts one more loop device on each volume. `down` finds that by the volume's own path.
if [[ ${1:-} == --spares ]]; then
  volumes=$(find "$data/disks" -type f | wc -l)
  losetup --find >/dev/null
  for device in /sys/block/loop*; do
    if [[ ! -e $device/loop ]] && ((volumes-- > 0)); then show_to_node "/dev/${device##*/}"; fi
  done
  exit
fi
file=$(mktemp -p "$data/disks")
truncate -s 10G "$file"
disk=$(losetup --find --show "$file")
show_to_node "$disk"
cp -a "$disk" "$file.device"
echo "$disk $file.device"
