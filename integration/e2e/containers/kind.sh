#!/bin/sh
# Runs the e2e suite on a KIND cluster. `make e2e-kind` runs this. NODE_IMAGE replaces kind's own image.

cluster=azure-operator-e2e-$$
delete_cluster() {
	bin/kind delete cluster --name "$cluster" --kubeconfig "$dir/kubeconfig" || true
	docker network rm "$cluster" >/dev/null || true
	docker image rm "$image" >/dev/null || true
}
. "$(dirname "$0")/common.sh"

docker load --quiet --input bin/image.tar
# Without masquerading, nothing outside this computer can answer the node.
docker network create --opt com.docker.network.bridge.enable_ip_masquerade=false "$cluster" >/dev/null
if ! docker run --rm --privileged --user 0 --network none "$image" version >/dev/null; then
	echo 'make e2e-kind: kind needs privileged containers, which this engine does not run. `make e2e-nodes` needs none.' >&2
	exit 1
fi

# The kubelet writes these, which are the same for the whole computer.
sysctls=
for name in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
	cat "/proc/sys/$name" >"$dir/${name##*/}"
	sysctls="$sysctls mount --bind /sysctls/${name##*/} /proc/sys/$name;"
done
# The second line keeps the engine from asking this computer's name servers for the node.
cat >"$dir/confine.conf" <<UNIT
[Service]
ExecStartPre=/bin/sh -ec '$sysctls echo nameserver 192.0.2.1 >/etc/resolv.conf'
UNIT

KIND_EXPERIMENTAL_PROVIDER=docker KIND_EXPERIMENTAL_DOCKER_NETWORK=$cluster \
	bin/kind create cluster --name "$cluster" --kubeconfig "$dir/kubeconfig" ${NODE_IMAGE:+--image "$NODE_IMAGE"} --wait 5m --config - <<CONFIG
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    extraMounts:
      - {hostPath: $dir/relay, containerPath: /shared}
      - {hostPath: $dir, containerPath: /sysctls}
      - {hostPath: $dir/confine.conf, containerPath: /etc/systemd/system/kubelet.service.d/05-confine.conf, readOnly: true}
# For a computer with cgroup v1. kind skips kubeadm's preflight checks itself.
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    failCgroupV1: false
CONFIG
docker update --memory 4g --memory-swap 4g "$cluster-control-plane" >/dev/null
bin/kind load image-archive --name "$cluster" bin/image.tar
run_suite
