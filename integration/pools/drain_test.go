package pools_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

// The workers are renamed twice, from a Uniform pool to a MachineDeployment to a Flexible pool.
func TestADeletedGroupIsDrained(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	uniform := &pool{World: w, Manifests: w.Example("demo")}
	d := newDeployment(w, 2)
	w.Create(uniform.All()...)
	w.AwaitReady(uniform.Cluster)
	uniform.api = w.Workload("demo")
	d.api = uniform.api
	flexible := uniform.second("demo-flexible")
	flexible.AzureMachinePool.Spec.OrchestrationMode = infrav1.FlexibleOrchestrationMode

	uniform.deploy("shop", 4, 3)
	api, err := kubernetes.NewForConfig(w.WorkloadConfig("demo"))
	require.NoError(t, err)
	pods := follow(uniform, api.CoreV1().Pods("default").Watch, 4, func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning
	})

	w.Delete(uniform.MachinePool)
	uniform.awaitBlocked(uniform.AzureMachinePool)
	w.Restart()
	w.Create(d.md, d.template)
	uniform.awaitDeleted(uniform.MachinePool, uniform.AzureMachinePool)

	d.awaitNodes(2, anyNode)
	w.Delete(d.template)
	require.NoError(t, w.Kube.Delete(t.Context(), d.md, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	d.awaitBlocked(d.md)
	w.Create(flexible.MachinePool, flexible.AzureMachinePool)
	d.awaitDeleted(d.md)
	assert.Equal(t, 3, pods().least)

	flexible.awaitNodes(1, anyNode)
	w.Delete(flexible.MachinePool)
	flexible.awaitBlocked(flexible.AzureMachinePool)
	flexible.endsItsDrainWithoutTheAPI()
}

// awaitBlocked waits until a budget holds the group's deletion, with all of its nodes there and cordoned.
func (p *pool) awaitBlocked(group client.Object) {
	p.T.Helper()
	assert.Contains(p.T, p.AwaitCondition(group, "Ready", "DrainBlocked"), "disruption budget shop")
	nodes := p.nodes()
	assert.NotEmpty(p.T, nodes)
	assert.False(p.T, slices.ContainsFunc(nodes, func(node corev1.Node) bool { return !node.Spec.Unschedulable || !p.Exists(machineOf(node)) }))
}

func (p *pool) awaitDeleted(objects ...client.Object) {
	p.T.Helper()
	p.AwaitGone(objects...)
	assert.Empty(p.T, p.nodes())
	assert.NotContains(p.T, strings.Join(p.Resources(), " "), p.AzureMachinePool.Name)
}

func (p *pool) endsItsDrainWithoutTheAPI() {
	p.Sim.Crash(p.Compute("demo", "virtualMachines/demo-master-0"))
	p.AwaitCondition(p.AzureMachinePool, "Ready", "WaitingForAPI")
	p.Clock.Skip(10 * time.Minute)
	assert.Contains(p.T, p.AwaitStalled(p.MachinePool, "WaitingForAPI"), clusterv1.ExcludeNodeDrainingAnnotation)
	assert.Len(p.T, p.named("virtualMachines"), 1)

	p.Edit(p.AzureMachinePool, func() { p.AzureMachinePool.Annotations[clusterv1.ExcludeNodeDrainingAnnotation] = "true" })
	p.AwaitGone(p.MachinePool, p.AzureMachinePool)
	assert.Empty(p.T, p.named("virtualMachines"))
}
