#!/usr/bin/env bash
# Builds the project's Dockerfile with no registry. A Debian base with the host's Rust toolchain and
# crates mounted into it stands in for the official Rust image.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"
source "$here/images.sh"

context=$(realpath "${1:-$repo}")
builder=localhost/stowgate-builder:e2e
image=localhost/stowgate:e2e
archive=$cache/stowgate.tar

# A private store, whose mounts end with the command. RUN's cache mounts live under TMPDIR.
buildah() {
  TMPDIR=$cache/buildah/tmp unshare --mount --net \
    buildah --root "$cache/buildah/store" --runroot "$scratch/run" --storage-driver overlay "$@"
}

make_builder() {
  say "building the stand-in for the Rust image, which takes a minute or two once"
  debian_layer "$scratch/layer.tar" gcc,libc6-dev
  write_archive "$scratch" "$builder" '{"Env": [
    "PATH=/opt/rust/bin:/usr/sbin:/usr/bin:/sbin:/bin", "CARGO_HOME=/opt/cargo", "CARGO_NET_OFFLINE=true"
  ]}' "$scratch/builder.tar"
  buildah pull --quiet "docker-archive:$scratch/builder.tar" >/dev/null
}

require_programs buildah cargo rustc
lock_cache
# The store remembers its run folder, so the path cannot be random.
scratch=$cache/buildah/scratch
rm -rf "$scratch"
mkdir -p "$scratch" "$cache/buildah/tmp"
trap 'rm -rf "$scratch"' EXIT

# A failed build must not leave the previous image to be tested.
rm -f "$archive"
buildah inspect --type image "$builder" &>/dev/null || make_builder

cd "$context"
cargo fetch --quiet --locked --target "$(rustc --print host-tuple)"
registry=${CARGO_HOME:-$HOME/.cargo}/registry
mkdir -p "$registry"

buildah build --pull-never --isolation chroot --file "$repo/Dockerfile" --tag "$image" \
  --build-arg "BUILDER=$builder" \
  --build-arg "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=${CARGO_PROFILE_RELEASE_CODEGEN_UNITS:-16}" \
  --build-arg "CARGO_PROFILE_RELEASE_LTO=${CARGO_PROFILE_RELEASE_LTO:-off}" \
  --build-arg "CARGO_PROFILE_RELEASE_OPT_LEVEL=${CARGO_PROFILE_RELEASE_OPT_LEVEL:-1}" \
  --volume "$(rustc --print sysroot):/opt/rust:ro" \
  --volume "$registry:/opt/cargo/registry:ro" \
  . >&2
buildah push --quiet "$image" "docker-archive:$scratch/image.tar:$image"
buildah rmi "$image" >/dev/null
mv "$scratch/image.tar" "$archive"
echo "$archive"
