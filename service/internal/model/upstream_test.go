package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestWhichFinalizersAreUpstreams(t *testing.T) {
	for name, upstream := range map[string]bool{
		"cluster.cluster.x-k8s.io": true, "cluster.x-k8s.io/machinedeployment": true, "kubeadm.controlplane.cluster.x-k8s.io": true,
		"azurecluster.infrastructure.cluster.x-k8s.io/5f2c": true, "machineset.topology.cluster.x-k8s.io": true,
		model.Finalizer: false, "cluster.x-k8s.io/someones": false, "foregroundDeletion": false,
	} {
		assert.Equal(t, upstream, model.IsUpstreamFinalizer(name), name)
	}
}

func TestWhichObjectsAreUpstreamsForOneMachine(t *testing.T) {
	ofSet := map[string]string{clusterv1.MachineSetNameLabel: "md-1"}
	for name, c := range map[string]struct {
		obj  client.Object
		want bool
	}{
		"a worker's AzureMachine":     {&infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: "md-1-a", Labels: ofSet}}, true},
		"one that is named like ours": {&infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: "demo-master-0", Finalizers: []string{infrav1.MachineFinalizer}}}, true},
		"ours, with a copied label":   {&infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: "demo-master-0", Labels: ofSet}}, false},
		"a worker's KubeadmConfig":    {&bootstrapv1.KubeadmConfig{ObjectMeta: metav1.ObjectMeta{Labels: ofSet}}, true},
		"a pool's":                    {&bootstrapv1.KubeadmConfig{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{clusterv1.ClusterNameLabel: "demo"}}}, false},
	} {
		assert.Equal(t, c.want, model.IsUpstreamMachinePart(c.obj), name)
	}
}

func TestAPoolsTokenIsAcceptedOnlyFromUpstream(t *testing.T) {
	var config bootstrapv1.KubeadmConfig
	config.Spec.JoinConfiguration.Discovery.BootstrapToken = bootstrapv1.BootstrapTokenDiscovery{Token: "abcdef.0123456789abcdef", CACertHashes: []string{"sha256:00"}}
	require.ErrorContains(t, model.CheckKubeadmConfig(&config), "discovery")
	config.Labels = map[string]string{clusterv1.ClusterNameLabel: "demo"}
	require.NoError(t, model.CheckKubeadmConfig(&config))
	assert.Zero(t, model.PoolKubeadm(&config), "so taking it out of the manifest replaces no machine")
}
