package model

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// IsUpstreamFinalizer reports whether only Cluster API's own controllers, or its Azure provider's, would remove a finalizer.
func IsUpstreamFinalizer(name string) bool {
	// An AzureClusterIdentity has one for each AzureCluster, with a digest after the slash.
	domain, _, _ := strings.Cut(name, "/")
	return name == clusterv1.MachineDeploymentFinalizer || name == clusterv1.MachineSetFinalizer || slices.Contains([]string{
		clusterv1.ClusterFinalizer, clusterv1.MachineFinalizer, clusterv1.MachinePoolFinalizer,
		"kubeadm.controlplane.cluster.x-k8s.io", infrav1.ClusterFinalizer, infrav1.MachineFinalizer,
		clusterv1.MachineDeploymentTopologyFinalizer, clusterv1.MachineSetTopologyFinalizer,
	}, domain)
}

// HasUpstreamFinalizer reports whether the object has one for which IsUpstreamFinalizer holds.
func HasUpstreamFinalizer(obj metav1.Object) bool {
	return slices.ContainsFunc(obj.GetFinalizers(), IsUpstreamFinalizer)
}

// IsUpstreamMachinePart reports whether obj is the AzureMachine or the KubeadmConfig that upstream keeps for
// a single VM. Here the one describes all masters, and the other a pool.
func IsUpstreamMachinePart(obj interface {
	metav1.Object
	runtime.Object
}) bool {
	kind := obj.GetObjectKind().GroupVersionKind().Kind
	if kind == "" {
		kind = KindOf(obj)
	}
	labels := obj.GetLabels()
	ofOneMachine := labels[clusterv1.MachineControlPlaneNameLabel] != "" || labels[clusterv1.MachineSetNameLabel] != ""
	switch kind {
	case KindAzureMachine:
		return HasUpstreamFinalizer(obj) || (ofOneMachine && !strings.HasSuffix(obj.GetName(), MastersSuffix))
	case KindKubeadmConfig:
		return ofOneMachine
	}
	return false
}

// upstreamNodeDeletionTimeout is what upstream's webhooks fill in, in seconds.
const upstreamNodeDeletionTimeout = 10

// nodeDeletionTimeout accepts only upstream's default.
func (p *validator) nodeDeletionTimeout(deletion *field.Path, seconds *int32) {
	if ptr.Deref(seconds, upstreamNodeDeletionTimeout) != upstreamNodeDeletionTimeout {
		p.add(deletion.Child("nodeDeletionTimeoutSeconds"), "the operator tries to delete a Node until that succeeds: remove this field")
	}
}

// PoolKubeadm returns the spec of a pool's KubeadmConfig without the token that upstream's bootstrap provider has put there.
// It expires with that provider, and the operator keeps its own. Upstream has then also labelled the object.
func PoolKubeadm(obj *bootstrapv1.KubeadmConfig) bootstrapv1.KubeadmConfigSpec {
	spec := obj.Spec
	if obj.Labels[clusterv1.ClusterNameLabel] != "" && len(spec.JoinConfiguration.Discovery.BootstrapToken.CACertHashes) > 0 {
		spec.JoinConfiguration.Discovery.BootstrapToken = bootstrapv1.BootstrapTokenDiscovery{}
	}
	return spec
}

// upstreamClusterFields are those of an AzureCluster that upstream's controllers fill in.
var upstreamClusterFields = []string{"networkSpec.vnet.id", "networkSpec.subnets[].id", "networkSpec.apiServerLB.id"}

// upstreamIDs accepts those fields if they say the same as the names beside them.
func (p *validator) upstreamIDs(c Cluster, spec infrav1.AzureClusterSpec) {
	check := func(path *field.Path, written string, derived ID) {
		if written = strings.TrimSpace(written); written != "" && !derived.Equal(ID(written)) {
			p.add(path.Child("id"), "this differs from %s, which the names beside it lead to: correct those, or remove this field", derived)
		}
	}
	network := spec.NetworkSpec
	check(networkPath.Child("vnet"), network.Vnet.ID, c.Network.VNet.ID)
	check(balancerPath, ptr.Deref(network.APIServerLB, infrav1.LoadBalancerSpec{}).ID, c.API.LoadBalancer)
	for i, subnet := range network.Subnets {
		check(networkPath.Child("subnets").Index(i), subnet.ID, c.Network.VNet.ID.Child("subnets", subnet.Name))
	}
}
