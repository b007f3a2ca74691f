package status_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// No webhook runs here, so the controllers must notice.
func TestAnUpgradePastAFlagStallsBeforeAMachineIsTouched(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	cluster, controlPlane := &clusterv1.Cluster{}, &controlplanev1.KubeadmControlPlane{}
	workers, config := &clusterv1.MachineDeployment{}, &bootstrapv1.KubeadmConfigTemplate{}
	all := []client.Object{cluster, &infrav1.AzureCluster{}, controlPlane, &infrav1.AzureMachineTemplate{}, workers, &infrav1.AzureMachineTemplate{}, config}
	w.ReadExample("machinedeployment.yaml", all...)
	controlPlane.Spec.Version, workers.Spec.Template.Spec.Version, workers.Spec.Replicas = "v1.32.5", "v1.32.5", new(int32(1))
	controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = []bootstrapv1.Arg{{Name: "cloud-provider", Value: new("external")}}
	config.Spec.Template.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs = []bootstrapv1.Arg{{Name: "feature-gates", Value: new("CPUManager=true")}}
	w.Create(all...)
	w.AwaitReady(cluster)
	nodes, writes := w.NodeUIDs("demo"), w.AzureWrites()

	w.Edit(controlPlane, func() { controlPlane.Spec.Version = "v1.33.3" })
	w.Edit(workers, func() { workers.Spec.Template.Spec.Version = "v1.33.3" })
	const flag = "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[0]: kube-apiserver has no flag --cloud-provider since v1.33"
	assert.Contains(t, w.AwaitStalled(controlPlane, "InvalidSpec"), flag)
	assert.Contains(t, w.AwaitStalled(workers, "InvalidSpec"),
		"KubeadmConfigTemplate demo-workers: spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs[0]: kubelet has no feature gate CPUManager")

	t.Log("the masters' own version, which the stalled KubeadmControlPlane does not set back")
	masters := &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: "demo-master-0"}}
	w.Annotate(masters, "kubernetes-version", "v1.33.3")
	assert.Contains(t, w.AwaitStalled(masters, "InvalidSpec"), flag)
	assert.Equal(t, writes, w.AzureWrites())
	assert.Equal(t, nodes, w.NodeUIDs("demo"))

	t.Log("the remedy, and a deletion while the workers are still stalled")
	w.Edit(controlPlane, func() { controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.APIServer.ExtraArgs = nil })
	w.Await(func() error {
		_ = w.Refresh(controlPlane)
		return world.Unless(controlPlane.Status.Version == "v1.33.3", "the masters run %s", controlPlane.Status.Version)
	})
	w.Delete(cluster)
	w.AwaitGone(cluster, workers, masters)
	assert.Empty(t, w.Resources())
}
