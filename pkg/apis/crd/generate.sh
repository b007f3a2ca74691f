#!/bin/sh
# Writes the chart's CRDs from the Go types in go.mod. `make generate` runs it.
set -eu

out=../../../helm/azure-operator/definitions
all=$(mktemp -d)
trap 'rm -rf "$all"' EXIT

# controller-gen takes whole packages, which hold more kinds than the operator serves.
controller-gen crd:maxDescLen=0 output:dir="$all" \
	paths=sigs.k8s.io/cluster-api/api/core/... \
	paths=sigs.k8s.io/cluster-api/api/addons/... \
	paths=sigs.k8s.io/cluster-api/api/controlplane/kubeadm/... \
	paths=sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/... \
	paths=sigs.k8s.io/cluster-api-provider-azure/api/v1beta1 \
	paths=sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1 \
	paths=github.com/azure-operator/azure-operator/pkg/apis/infrastructure/v1beta1 \
	paths=github.com/azure-operator/azure-operator/pkg/apis/v1alpha1

# upstream FILE [VERSION] takes one of upstream's kinds. Cluster API's tools learn from the label
# which VERSION of a provider's kind to read. A version that is not stored needs the conversion
# webhook, so whoever installs that turns it on.
upstream() {
	awk -v contract="${2-}" '
		/^    served: true$/ { getline storage; print "    served: " (storage ~ /true/ ? "true" : "false"); $0 = storage }
		{ print }
		/^metadata:$/ && contract { print "  labels:\n    cluster.x-k8s.io/v1beta2: " contract }
	' "$all/$1.yaml" >"$out/$1.yaml"
}

rm -f "$out"/*.yaml
cp "$all"/azure-operator.dev_*.yaml "$out"
for kind in clusterclasses clusters machinedeployments machinehealthchecks machinepools machines machinesets; do
	upstream "cluster.x-k8s.io_$kind"
done
# Cluster API's templates leave a MachineDeployment's selector empty, and the operator fills it in. The field is
# required, so it needs a default for clients that omit an empty one. It must not be atomic, or the next
# server-side apply of the template would conflict with the operator.
deployments=$out/cluster.x-k8s.io_machinedeployments.yaml
awk '
	/^              [a-z]/ { selector = ($1 == "selector:") }
	selector && /^                properties:$/ { print "                default: {}" }
	selector && /x-kubernetes-map-type: atomic$/ { next }
	{ print }
' "$deployments" >"$all/defaulted"
mv "$all/defaulted" "$deployments"
for kind in clusterresourcesetbindings clusterresourcesets; do
	upstream "addons.cluster.x-k8s.io_$kind"
done
for kind in kubeadmcontrolplanes kubeadmcontrolplanetemplates; do
	upstream "controlplane.cluster.x-k8s.io_$kind" v1beta2
done
for kind in kubeadmconfigs kubeadmconfigtemplates; do
	upstream "bootstrap.cluster.x-k8s.io_$kind" v1beta2
done
for kind in azureclusteridentities azureclusters azureclustertemplates azuremachinepools azuremachinepooltemplates azuremachines azuremachinetemplates; do
	upstream "infrastructure.cluster.x-k8s.io_$kind" v1beta1
done
sh columns.sh "$out"

# These keep their descriptions, for `kubectl explain`.
controller-gen crd output:dir="$out" paths=github.com/azure-operator/azure-operator/pkg/apis/azure/...
