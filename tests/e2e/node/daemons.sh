#!/usr/bin/env bash
# Process 1 of the node, second half: runs the daemons. The node ends when any of them does.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/lib.sh"

declare -A name_of

start() {
  "$@" &>"$logs/$1.log" &
  name_of[$!]=$1
}

check_daemons() {
  local pid
  for pid in "${!name_of[@]}"; do
    [[ -e /proc/$pid ]] && continue
    tail -n 5 "$logs/${name_of[$pid]}.log" >&2
    die "${name_of[$pid]} has stopped"
  done
}

# Cluster DNS, as far as Services with an address go.
publish_services() {
  local namespace name address template='{.metadata.namespace} {.metadata.name} {.spec.clusterIP}{"\n"}'
  while sleep 1; do
    kubectl --kubeconfig "$kubeconfig" get services --all-namespaces --watch --output "jsonpath=$template" |
      while read -r namespace name address; do
        [[ $address == None ]] || echo "$address $name.$namespace.svc.cluster.local" >"/run/hosts/$name.$namespace"
      done || true
  done
}

(($$ == 1)) || die "only 'node.sh up' may run this"

# The files in config/ name these fixed paths.
cp -r "$here/config" /run/config
cp -r "$data/pki" /run/pki
cd /run/pki

start containerd --config /run/config/containerd.toml
start etcd --data-dir /var/lib/etcd --unsafe-no-fsync
start kube-apiserver \
  --etcd-servers http://127.0.0.1:2379 \
  --bind-address "$node_ip" --advertise-address "$node_ip" \
  --tls-cert-file apiserver.crt --tls-private-key-file apiserver.key \
  --client-ca-file ca.crt --authorization-mode RBAC --allow-privileged \
  --service-cluster-ip-range "$service_range" \
  --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file service-accounts.key \
  --service-account-signing-key-file service-accounts.key \
  --kubelet-preferred-address-types InternalIP \
  --kubelet-client-certificate admin.crt --kubelet-client-key admin.key

until kubectl --kubeconfig "$kubeconfig" get --raw /readyz &>/dev/null; do
  check_daemons
  sleep 0.3
done

# Each controller has its own account, as in a real cluster. The garbage collector is known by that.
start kube-controller-manager --kubeconfig "$kubeconfig" --leader-elect=false --secure-port 0 \
  --root-ca-file ca.crt --service-account-private-key-file service-accounts.key \
  --use-service-account-credentials --flex-volume-plugin-dir /var/lib/kubelet/volumeplugins
start kube-scheduler --kubeconfig "$kubeconfig" --leader-elect=false --secure-port 0
start kubelet --kubeconfig "$kubeconfig" --config /run/config/kubelet.yaml --node-ip "$node_ip"
start kube-proxy --kubeconfig "$kubeconfig" --cluster-cidr "$pod_range" \
  --conntrack-max-per-core 0 --oom-score-adj 0
mkdir /run/hosts
start publish_services
start dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --hostsdir /run/hosts \
  --local=/cluster.local/ --bind-interfaces --listen-address "$node_ip"

while sleep 1; do
  check_daemons
done
