#!/usr/bin/env bash
# A real single-node Kubernetes for the end-to-end tests, in namespaces and a cgroup of its own.
# shellcheck source-path=SCRIPTDIR

usage() {
  cat <<'TEXT'
Usage: node.sh COMMAND

  prepare                  install missing Debian packages; cache the pause and Ceph images
  image [CONTEXT]          build the Dockerfile as localhost/stowgate:e2e; print its archive's path
  up                       start a fresh node that holds localhost/ceph:debian
  load ARCHIVE             import a docker-archive
  tag IMAGE NAME           give an image a further name
  run COMMAND...           run a command in the node's network, as the cluster's administrator
  volumes N                add N empty 1Gi volumes to the default StorageClass, local-storage
  disk                     add an empty 10Gi disk; print its path in /dev, and its path for a volume
  disk --spares            show the node the free loop devices that the kubelet needs for those volumes
  kill-pod NAMESPACE NAME  send SIGKILL to a pod's running containers
  down                     stop the node and remove everything but its logs

Needs Linux and root, with etcd and the Kubernetes programs on PATH.

  STOWGATE_E2E_DIR         state and logs, one folder per node (default .e2e/state)
  STOWGATE_E2E_CACHE       images and build output (default .e2e/cache)
  STOWGATE_E2E_NODE        set by `run` to this script's path

`image` trades the binary's speed for a quick build. Override that with CARGO_PROFILE_RELEASE_LTO
(default off) and CARGO_PROFILE_RELEASE_OPT_LEVEL (default 1).
TEXT
}

# Each pattern is a command and its number of arguments.
case ${1:-}:$(($# - 1)) in
  prepare:0 | image:[01] | up:0 | load:1 | tag:2 | run:[1-9]* | volumes:1 | disk:[01] | kill-pod:2 | down:0) ;;
  help:* | --help:* | -h:*)
    usage
    exit
    ;;
  *)
    usage >&2
    exit 2
    ;;
esac

source "$(dirname "$0")/lib.sh"
require_root
exec "$here/$1.sh" "${@:2}"
