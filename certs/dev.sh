#!/usr/bin/env bash
# Makes development certificates for loopback: dev.sh [FOLDER], by default certs/dev.
# As in production a CA signs the serving certificate, and a rerun renews only the latter.
set -euo pipefail
folder=${1:-$(dirname "$0")/dev}
umask 077
mkdir -p "$folder"
cd "$folder"

# openssl reports progress on standard error, so that is shown only after a failure.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# issue NAME SUBJECT DAYS EXTENSIONS SIGNER...
issue() {
  quietly openssl ecparam -name prime256v1 -genkey -noout -out "$1.key"
  quietly openssl req -new -key "$1.key" -subj "/CN=$2" -config <(printf '[req]\ndistinguished_name=req\n') -out "$1.csr"
  quietly openssl x509 -req -sha256 -in "$1.csr" -days "$3" -extfile <(echo "$4") \
    -set_serial "0x$(openssl rand -hex 8)" -out "$1.crt" "${@:5}"
  rm "$1.csr"
}

if ! [[ -f ca.key ]] || ! openssl x509 -checkend $((30 * 86400)) -in ca.crt >/dev/null 2>&1; then
  issue ca "Stowgate development CA" 365 $'basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign' -signkey ca.key
fi
issue tls localhost 30 $'subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1\nextendedKeyUsage=serverAuth' -CA ca.crt -CAkey ca.key
