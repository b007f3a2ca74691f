#!/bin/sh
# Runs the e2e suite on a cluster that the operator makes of containers. `make e2e-nodes` runs this.

delete_cluster() {
	[ -z "${sandbox-}" ] || { kill "$sandbox" && wait "$sandbox"; } || true
	docker image rm "$image" >/dev/null || true
}
. "$(dirname "$0")/common.sh"

docker load --quiet --input bin/image.tar
bin/azure-operator sandbox --dir "$dir/sandbox" --machines docker --image "$image" --shared "$dir/relay" \
	-f integration/e2e/containers/management.yaml &
sandbox=$!
until [ -e "$dir/sandbox/env" ]; do
	kill -0 "$sandbox"
	sleep 1
done
(
	. "$dir/sandbox/env"
	bin/azure-operator wait management --timeout 10m
	bin/kubectl get secret management-kubeconfig -o go-template='{{.data.value | base64decode}}' >"$dir/kubeconfig"
)
run_suite
