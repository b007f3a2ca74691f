// Package pools_test rolls, scales and breaks pools, under real disruption budgets.
package pools_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

const large, small, other = "Standard_D4s_v5", "Standard_D2s_v5", "Standard_E2s_v5"

func TestMain(m *testing.M) {
	world.Main(m, func(s *world.Suite) { s.Sandbox.WorkloadControllerManager = true })
}

// pool is the pool of a test's cluster "demo". Its steps share it, since each cluster takes a real control plane.
type pool struct {
	*world.World
	world.Manifests
	api client.Client
}

// newPool makes a cluster whose pool has ten machines, of which a roll may add three and take one.
func newPool(t *testing.T, mode infrav1.OrchestrationModeType) *pool {
	w := world.New(t)
	p := &pool{World: w, Manifests: w.Example("demo")}
	p.MachinePool.Spec.Replicas = new(int32(10))
	p.AzureMachinePool.Spec.OrchestrationMode = mode
	p.AzureMachinePool.Spec.Strategy.RollingUpdate = &expv1.MachineRollingUpdateDeployment{
		MaxSurge: new(intstr.FromString("30%")), MaxUnavailable: new(intstr.FromInt32(1)),
	}
	p.Create(p.All()...)
	p.AwaitReady(p.Cluster)
	p.api = p.Workload("demo")
	return p
}

// step runs a part of a test, and says in a verbose run how far the test has come.
func (p *pool) step(name string, run func(*pool)) {
	p.T.Log(name)
	run(p)
}

func (p *pool) nodes() []corev1.Node {
	var nodes corev1.NodeList
	require.NoError(p.T, p.api.List(p.T.Context(), &nodes))
	return slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool { return !strings.HasPrefix(n.Name, p.AzureMachinePool.Name) })
}

func (p *pool) names() (names []string) {
	for _, node := range p.nodes() {
		names = append(names, node.Name)
	}
	return names
}

func ready(node corev1.Node) bool {
	return node.Spec.ProviderID != "" && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func machineOf(node corev1.Node) string { return strings.TrimPrefix(node.Spec.ProviderID, "azure://") }

func (p *pool) scale(n int32) {
	p.Edit(p.MachinePool, func() { p.MachinePool.Spec.Replicas = &n })
}

func (p *pool) edit(change func(*expv1.AzureMachinePoolSpec)) {
	p.Edit(p.AzureMachinePool, func() { change(&p.AzureMachinePool.Spec) })
}

func (p *pool) resize(size string) {
	p.edit(func(spec *expv1.AzureMachinePoolSpec) { spec.Template.VMSize = size })
}

// awaitNodes waits until the pool is idle with n nodes, all Ready and accepted by good.
func (p *pool) awaitNodes(n int, good func(corev1.Node) bool) {
	p.T.Helper()
	p.Await(func() error {
		nodes := p.nodes()
		require.NoError(p.T, p.Refresh(p.MachinePool))
		state := world.Condition(p.MachinePool, "Ready")
		bad := slices.ContainsFunc(nodes, func(node corev1.Node) bool { return !ready(node) || !good(node) })
		return world.Unless(len(nodes) == n && !bad && state.Status == "True" && int(*p.MachinePool.Status.UpToDateReplicas) == n,
			"the pool has the nodes %v: %s", p.names(), state.Message)
	})
}

func anyNode(corev1.Node) bool { return true }

func ofSize(size string) func(corev1.Node) bool {
	return func(node corev1.Node) bool { return node.Labels[corev1.LabelInstanceTypeStable] == size }
}

func notAmong(names ...string) func(corev1.Node) bool {
	return func(node corev1.Node) bool { return !slices.Contains(names, node.Name) }
}

// awaitMessage waits until the pool's Ready condition holds the text.
func (p *pool) awaitMessage(text string) {
	p.T.Helper()
	p.Await(func() error {
		require.NoError(p.T, p.Refresh(p.AzureMachinePool))
		message := world.Condition(p.AzureMachinePool, "Ready").Message
		return world.Unless(strings.Contains(message, text), "no word of %q in %q", text, message)
	})
}

// awaitPass waits until a whole reconcile of the pool has been made.
func (p *pool) awaitPass() {
	if p.AzureMachinePool.Spec.OrchestrationMode == infrav1.FlexibleOrchestrationMode {
		p.AwaitReads(2, "/subnets/"+p.AzureMachinePool.Name)
	} else {
		p.AwaitReads(3, "/virtualMachineScaleSets/"+p.AzureMachinePool.Name)
	}
}

// named returns the names of the pool's resources in a collection, such as "disks".
func (p *pool) named(collection string) (names []string) {
	for _, id := range p.Resources() {
		if _, name, _ := strings.Cut(id, "/"+collection+"/"); strings.HasPrefix(name, p.AzureMachinePool.Name) {
			names = append(names, name)
		}
	}
	return names
}

// second returns another pool of the cluster, with one machine, that is yet to be created.
func (p *pool) second(name string) *pool {
	next := &pool{World: p.World, Manifests: p.Example("demo"), api: p.api}
	next.MachinePool, next.AzureMachinePool = next.Pool(name)
	next.MachinePool.Spec.Replicas = new(int32(1))
	next.AzureMachinePool.Spec.OrchestrationMode = p.AzureMachinePool.Spec.OrchestrationMode
	return next
}

func (p *pool) markForDeletion(node corev1.Node) {
	patch := client.MergeFrom(node.DeepCopy())
	node.Annotations[clusterv1.DeleteMachineAnnotation] = "yes"
	require.NoError(p.T, p.api.Patch(p.T.Context(), &node, patch))
}

func (p *pool) assertNoWriteWasThrottled() {
	for _, r := range p.Requests() {
		if r.Method != http.MethodGet && strings.Contains(r.Path, "/virtualMachineScaleSets/") {
			assert.NotEqual(p.T, http.StatusTooManyRequests, r.Status, "%s %s", r.Method, r.Path)
		}
	}
}
