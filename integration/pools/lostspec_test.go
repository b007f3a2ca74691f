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
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestWhatNeedsNoSpecGoesOnWithoutOne(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	p := &pool{World: w, Manifests: w.Example("demo")}
	d := newDeployment(w, 3)
	d.template.Spec.Template.ObjectMeta.Labels = map[string]string{"node-role.kubernetes.io/batch": ""}
	d.template.Spec.Template.Spec.AdditionalTags = infrav1.Tags{"team": "shop"}
	p.MachinePool.Spec.Replicas = new(int32(3))
	p.MachinePool.Spec.Template.Spec.Bootstrap = clusterv1.Bootstrap{
		ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: "workers"},
	}
	config := func() client.Object {
		return &bootstrapv1.KubeadmConfig{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Spec: bootstrapv1.KubeadmConfigSpec{PreKubeadmCommands: []string{"true"}}}
	}
	template := d.template.DeepCopy()
	w.Create(append(p.All(), d.md, d.template)...)
	w.AwaitCondition(p.AzureMachinePool, "Reconciling", "WaitingForKubeadmConfig")
	w.Create(config())
	w.AwaitReady(p.Cluster)
	p.api = w.Workload("demo")
	d.api = p.api

	w.Delete(config(), d.template)
	assert.Contains(t, w.AwaitStalled(p.AzureMachinePool, "WaitingForKubeadmConfig"), "workers")
	assert.Contains(t, w.AwaitStalled(d.md, "WaitingForAzureMachineTemplate"), "demo-md")
	p.renewsTokens()
	p.scalesInAndReplacesFromItsModel()
	d.onlyScalesIn()

	kept := append(p.names(), d.names()...)
	w.Create(config(), template)
	p.awaitNodes(2, anyNode)
	d.awaitNodes(2, anyNode)
	p.outlastsInvalidFields()
	assert.Equal(t, kept, append(p.names(), d.names()...))
}

// renewsTokens lets a day pass, in which the tokens of both groups would expire.
func (p *pool) renewsTokens() {
	p.T.Helper()
	p.Clock.Skip(24 * time.Hour)
	p.Await(func() error {
		var tokens corev1.SecretList
		require.NoError(p.T, p.api.List(p.T.Context(), &tokens, client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)}))
		valid := slices.DeleteFunc(tokens.Items, func(token corev1.Secret) bool {
			expires, _ := time.Parse(time.RFC3339, string(token.Data["expiration"]))
			return !strings.Contains(string(token.Data["description"]), "demo-") || expires.Before(p.Clock.Now().Add(time.Hour))
		})
		return world.Unless(len(valid) == 2, "%d tokens are valid", len(valid))
	})
}

// awaitStalledAt waits until the pool has n nodes that are not among gone, and its status counts them.
func (p *pool) awaitStalledAt(n int32, gone ...string) {
	p.T.Helper()
	p.Await(func() error {
		require.NoError(p.T, p.Refresh(p.MachinePool))
		status, names := p.MachinePool.Status, p.names()
		left := slices.ContainsFunc(gone, func(name string) bool { return slices.Contains(names, name) })
		counted := *status.Replicas == n && *status.ReadyReplicas == n && *status.UpToDateReplicas == n
		return world.Unless(len(names) == int(n) && !left && counted && world.Condition(p.MachinePool, "Stalled").Status == "True", "the pool has %v", names)
	})
}

func (p *pool) scalesInAndReplacesFromItsModel() {
	p.scale(2)
	p.awaitStalledAt(2)
	deleted := p.names()[0]
	p.Delete(&clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: deleted}})
	p.awaitStalledAt(2, deleted)
}

func (d deployment) onlyScalesIn() {
	t, before, writes, revisions := d.T, d.names(), len(d.AzureWrites()), d.replicasByRevision()
	d.Delete(&d.machines()[1])
	d.Edit(d.md, func() { d.md.Spec.Replicas = new(int32(4)) })
	d.AwaitCondition(d.md, "Stalled", "WaitingForAzureMachineTemplate")
	d.AwaitReads(2, "/subnets/demo-md")
	assert.NotContains(t, strings.Join(d.AzureWrites()[writes:], " "), "demo-md")
	assert.Equal(t, revisions, d.replicasByRevision())

	d.Edit(d.md, func() { d.md.Spec.Replicas = new(int32(2)) })
	d.Await(func() error {
		require.NoError(t, d.Refresh(d.md))
		return world.Unless(len(d.machines()) == 2 && *d.md.Status.ReadyReplicas == 2 && *d.md.Status.UpToDateReplicas == 2, "it has %v", d.names())
	})
	assert.Equal(t, []string{before[0], before[2]}, d.names())
	node := d.nodes()[0]
	assert.Contains(t, node.Labels, "node-role.kubernetes.io/batch")
	assert.Equal(t, "shop", world.Get[struct{ Tags map[string]string }](d.World, machineOf(node)).Tags["team"])
}

func (p *pool) outlastsInvalidFields() {
	p.edit(func(spec *expv1.AzureMachinePoolSpec) { spec.Template.VMSize = "no size" })
	assert.Contains(p.T, p.AwaitStalled(p.AzureMachinePool, "InvalidSpec"), "spec.template.vmSize")
	p.Annotate(p.AzureMachine, "kubernetes-version", "1.34")
	p.AwaitStalled(p.AzureMachine, "InvalidSpec")
	p.renewsTokens()
	p.renewsTheKubeconfig()

	p.Annotate(p.AzureMachine, "kubernetes-version", "v1.36.3")
	p.resize(large)
	p.Edit(p.AzureCluster, func() { p.AzureCluster.Spec.AdditionalTags = infrav1.Tags{"a/b": "c"} })
	p.AwaitStalled(p.AzureCluster, "InvalidSpec")
	p.AwaitCondition(p.AzureMachinePool, "Ready", "WaitingForAzureCluster")
	p.renewsTokens()
	p.renewsTheKubeconfig()

	p.Edit(p.AzureCluster, func() { p.AzureCluster.Spec.AdditionalTags = nil })
	p.AwaitReady(p.AzureMachine, p.AzureMachinePool, p.Cluster)
}

func (p *pool) renewsTheKubeconfig() {
	old := p.Secret("demo-kubeconfig")
	p.Delete(old)
	p.Await(func() error {
		fresh := old.DeepCopy()
		if err := p.Refresh(fresh); err != nil {
			return err
		}
		return world.Unless(fresh.UID != old.UID, "there is no new kubeconfig")
	})
}
