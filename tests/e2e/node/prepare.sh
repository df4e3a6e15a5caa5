#!/usr/bin/env bash
# Installs missing packages, and caches the pause and Ceph images.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"
source "$here/images.sh"

# Looked up by program, so that a containerd which came with Docker is not replaced.
declare -A package_of=(
  [/usr/lib/cni/bridge]=containernetworking-plugins
  [buildah]=buildah
  [conntrack]=conntrack
  [containerd]=containerd
  [dnsmasq]=dnsmasq-base
  [gcc]=gcc
  [ip]=iproute2
  [iptables]=iptables
  [mmdebstrap]=mmdebstrap
  [openssl]=openssl
  [runc]=runc
)

install_packages() {
  local program missing=()
  for program in "${!package_of[@]}"; do
    type -P "$program" >/dev/null || missing+=("${package_of[$program]}")
  done
  [[ -e /usr/include/signal.h ]] || missing+=(libc6-dev)
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

build_pause() {
  gcc -static -Os -s -o "$scratch/pause" "$here/pause.c"
  tar -C "$scratch" --mode=755 -cf "$scratch/layer.tar" pause
  write_archive "$scratch" localhost/pause:e2e '{"Entrypoint": ["/pause"]}' "$cache/pause.tar"
}

build_ceph() {
  # Debian forky has Ceph 20. Rook needs every daemon, and the last four packages.
  say "building the Ceph image, which takes a few minutes once"
  # Ceph's own images number their user 167, and only that user may enter /var/lib/ceph. Debian's
  # packages keep a user that exists already.
  # shellcheck disable=SC2016 # mmdebstrap passes the root as $1.
  SUITE=forky debian_layer "$scratch/layer.tar" \
    ceph-base,ceph-common,ceph-mds,ceph-mgr,ceph-mon,ceph-osd,radosgw,curl,iproute2,mount,udev \
    --essential-hook='echo ceph:x:167: >>"$1/etc/group"' \
    --essential-hook='echo ceph:x:167:167::/var/lib/ceph:/usr/sbin/nologin >>"$1/etc/passwd"'
  write_archive "$scratch" localhost/ceph:debian \
    '{"Env": ["PATH=/usr/sbin:/usr/bin:/sbin:/bin"], "Cmd": ["bash"]}' "$ceph_archive"
}

require_programs apt-get
lock_cache
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_packages
[[ -s $cache/pause.tar ]] || build_pause
[[ -s $ceph_archive ]] || build_ceph
