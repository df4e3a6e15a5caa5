#!/usr/bin/env bash
# Adds empty local volumes to the default StorageClass. No volume is ever bound twice.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

storage_class() {
  cat <<YAML
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-storage
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
YAML
}

# The folder belongs to root, as a new disk does: only a pod's fsGroup makes it writable.
new_volume() {
  local folder name
  folder=$(mktemp -d "$data/volumes/local-XXXXXXXXXX")
  chmod 755 "$folder"
  name=$(basename "$folder")
  cat <<YAML
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: ${name,,}
spec:
  storageClassName: local-storage
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  local: {path: "$folder"}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [$node_name]}
YAML
}

[[ $1 =~ ^(0|[1-9][0-9]*)$ ]] || die "'$1' is not a number of volumes"
require_up
mkdir -p "$data/volumes"
{
  storage_class
  for _ in $(seq "$1"); do new_volume; done
} | node_kubectl apply --server-side --filename - >/dev/null
