#!/usr/bin/env bash
# Starts Kubernetes inside the namespaces that run.sh has made, and then runs a command.
set -euo pipefail
[[ $(ip -o link | wc -l) == 1 ]] || { echo "This is not an empty network namespace." >&2; exit 1; }
repository=$PWD node=$CLUSTER_WORK/node logs=$CLUSTER_WORK/logs address=10.244.0.1
mkdir -p "$node"/{cni,lib,log,containerd} "$logs"
cd "$node"
export KUBECONFIG=$node/super-admin.conf KUBECACHEDIR=$node/cache
export HELM_CACHE_HOME=$node/helm HELM_CONFIG_HOME=$node/helm HELM_DATA_HOME=$node/helm

start() { "$@" &> "$logs/$1.log" & }
await() { timeout 120 bash -c 'until "$@" &> /dev/null; do sleep 0.3; done' - "$@"; }

hostname node
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for controller in cpu cpuacct cpuset memory devices freezer blkio pids; do
    mount --mkdir -t cgroup -o $controller cgroup /sys/fs/cgroup/$controller
done
mount --mkdir -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
# Kubelet would set these for the whole machine. It finds files with what it wants instead.
mount --bind -o ro /proc/sys/vm /proc/sys/vm
mount --bind -o ro /proc/sys/kernel /proc/sys/kernel
while read -r setting value; do
    echo "$value" > "${setting#*/}"
    mount --bind "${setting#*/}" "/proc/sys/$setting"
done <<< $'vm/overcommit_memory 1\nkernel/panic 10\nkernel/panic_on_oops 1'
echo "nameserver 10.96.0.10" > resolv.conf
mount --bind resolv.conf /etc/resolv.conf
mount -t tmpfs tmpfs /run
mount --bind lib /var/lib
mount --bind log /var/log
mount --make-rshared /

# One bridge, with no uplink and no default route.
ip -batch - <<EOF
link set lo up
address add 10.96.0.10/32 dev lo
link add cni0 address 02:00:00:00:00:01 type bridge
address add $address/24 dev cni0
link set cni0 up
route add 10.96.0.0/24 dev cni0
EOF
sysctl --quiet net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
cat > cni/pods.conflist <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "routes": [{"dst": "10.96.0.0/24"}],
           "ranges": [[{"subnet": "10.244.0.0/24", "rangeStart": "10.244.0.10"}]]}}]}
EOF

cat > containerd.toml <<EOF
version = 2
plugins."io.containerd.internal.v1.opt".path = "$node/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:test"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$node/cni" }
EOF
start containerd --config containerd.toml
await ctr version
for image in $(podman images --format '{{.Repository}}:{{.Tag}}' | grep ':test$'); do
    podman save --quiet "$image" | ctr --namespace k8s.io images import - > /dev/null
done

cat > kubeadm.yaml <<EOF
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: { advertiseAddress: $address }
nodeRegistration: { name: node, criSocket: "unix:///run/containerd/containerd.sock" }
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version --output short)
certificatesDir: $node/pki
encryptionAlgorithm: ECDSA-P256
networking: { serviceSubnet: 10.96.0.0/24 }
EOF
{
    kubeadm init phase certs all --config kubeadm.yaml
    kubeadm init phase kubeconfig all --config kubeadm.yaml --kubeconfig-dir "$node"
} &> "$logs/kubeadm.log"
to_zero=--feature-gates=HPAScaleToZero=true
start etcd --data-dir /run/etcd
start kube-apiserver $to_zero --etcd-servers http://localhost:2379 --advertise-address $address \
    --service-cluster-ip-range 10.96.0.0/24 --authorization-mode Node,RBAC \
    --client-ca-file pki/ca.crt \
    --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file pki/sa.pub --service-account-signing-key-file pki/sa.key \
    --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate pki/apiserver-kubelet-client.crt \
    --kubelet-client-key pki/apiserver-kubelet-client.key
await kubectl get --raw /readyz
alone=(--leader-elect=false --secure-port 0)
start kube-scheduler "${alone[@]}" --kubeconfig scheduler.conf
start kube-controller-manager "${alone[@]}" $to_zero --kubeconfig controller-manager.conf \
    --use-service-account-credentials --service-account-private-key-file pki/sa.key \
    --root-ca-file pki/ca.crt --flex-volume-plugin-dir "$node/plugins" \
    --horizontal-pod-autoscaler-sync-period 2s

# Images cannot be pulled again, so none is collected. No process here can lower its OOM score.
cat > kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: { x509: { clientCAFile: $node/pki/ca.crt } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
failCgroupV1: false
protectKernelDefaults: true
oomScoreAdj: 0
maxOpenFiles: 4096
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: $node/plugins
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 100Mi }
syncFrequency: 5s
EOF
start kubelet --config kubelet.yaml --kubeconfig kubelet.conf --node-ip $address
start kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode iptables --cluster-cidr 10.244.0.0/24 \
    --conntrack-max-per-core 0 --oom-score-adj 0
cat > Corefile <<EOF
. {
    bind 10.96.0.10
    kubernetes cluster.local {
        kubeconfig $KUBECONFIG $(kubectl config current-context)
    }
}
EOF
start coredns
await kubectl wait --for=condition=Ready --timeout=1s node/node

cd "$repository"
"$@"
