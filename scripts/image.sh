#!/usr/bin/env bash
# Usage: scripts/image.sh NAME
# Builds the container image with the first of docker, podman and buildah that works.
set -euo pipefail

name=${1:?usage: image.sh NAME}
cd "$(dirname "$0")/.."

# `info` fails where a client is installed but its engine is out of reach.
for engine in docker podman buildah; do
  if "$engine" info &>/dev/null; then
    # The Dockerfile's cache mounts need BuildKit, which Docker before 23 leaves off.
    DOCKER_BUILDKIT=1 exec "$engine" build --tag "$name" .
  fi
done

echo "image: found no working docker, podman or buildah; install one, or start Docker's engine" >&2
exit 1
