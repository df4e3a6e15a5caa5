#!/usr/bin/env bash
# Makes the cluster's keys and certificates, and an administrator's kubeconfig.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$1.key"; }

# issue NAME SUBJECT EXTENSION...
issue() {
  local name=$1 subject=$2
  shift 2
  new_key "$name"
  openssl req -new -key "$name.key" -subj "$subject" |
    openssl x509 -req -CA ca.crt -CAkey ca.key -CAcreateserial -days 30 \
      -extfile <(printf '%s\n' "$@") -out "$name.crt"
}

umask 077
mkdir "$data/pki"
cd "$data/pki"

# A separate CA, because rustls refuses a server whose own certificate is one.
new_key ca
openssl req -x509 -key ca.key -subj /CN=stowgate-e2e -days 30 -out ca.crt
issue apiserver /CN=kube-apiserver extendedKeyUsage=serverAuth \
  "subjectAltName=IP:$node_ip,IP:$api_service_ip,DNS:kubernetes.default.svc"
issue admin /O=system:masters/CN=admin extendedKeyUsage=clientAuth
new_key service-accounts

cat >"$kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: e2e
contexts:
  - name: e2e
    context: {cluster: e2e, user: admin}
clusters:
  - name: e2e
    cluster:
      server: https://$node_ip:6443
      certificate-authority-data: $(base64 -w0 ca.crt)
users:
  - name: admin
    user:
      client-certificate-data: $(base64 -w0 admin.crt)
      client-key-data: $(base64 -w0 admin.key)
YAML
