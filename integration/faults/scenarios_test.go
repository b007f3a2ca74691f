package faults_test

import (
	"errors"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// scenario is a list of phases that build on each other.
type scenario struct {
	name string
	// real says that masters run etcd and kube-apiserver themselves.
	real bool
	// prepare runs before any fault.
	prepare func(*run)
	phases  []phase
}

// phase asks something of the operator, and returns once that is done.
type phase struct {
	name string
	play func(*run)
}

var (
	uniform = scenario{name: "uniform", prepare: (*run).putDatabase, phases: []phase{
		{"create", create}, {"scale", scale}, {"roll", roll}, {"firewall", admit}, {"delete", remove},
	}}
	// flexible is in someone else's group, among things of the types that the operator sweeps.
	flexible = scenario{name: "flexible", prepare: shareGroup, phases: []phase{
		{"create", create}, {"scale", scale}, {"roll", roll}, {"delete", remove},
	}}
	deployment = scenario{name: "deployment", prepare: (*run).useDeployment, phases: []phase{
		{"create", create}, {"scale", scale}, {"roll", roll}, {"delete a Machine", deleteMachine}, {"delete", remove},
	}}
	masters = scenario{name: "masters", real: true, prepare: createOld, phases: []phase{
		{"upgrade", upgrade}, {"migration", migrate},
	}}
	scaling = scenario{name: "scaling", prepare: createOld, phases: []phase{
		{"roll in place", rollInPlace}, {"grow", setMasters("3")}, {"shrink", setMasters("1")},
	}}
	backups = scenario{name: "backups", prepare: createOld, phases: []phase{
		{"back up", backUp}, {"restore", restore}, {"hibernate", hibernate}, {"delete", remove},
	}}
	rotation  = scenario{name: "rotation", prepare: createOld, phases: []phase{{"rotate", rotate}}}
	scenarios = []scenario{uniform, flexible, deployment, masters, scaling, backups, rotation}

	short = scenario{name: "short", prepare: (*run).putDatabase, phases: []phase{
		{"create", func(r *run) { create(r); admit(r) }}, {"delete", remove},
	}}
)

const firstSize, secondSize = "Standard_D4s_v5", "Standard_D2s_v5"

func create(r *run) {
	r.Create(r.objects()...)
	r.awaitWorkers()
}

func scale(r *run) {
	for _, replicas := range []int32{3, 2} {
		r.setReplicas(replicas)
		r.awaitWorkers()
	}
}

func roll(r *run) {
	r.setSize(secondSize)
	r.awaitWorkers()
}

func deleteMachine(r *run) {
	machine := &r.Machines(client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: r.deployment.Name})[0]
	r.Delete(machine)
	r.AwaitGone(machine)
	r.awaitWorkers()
}

func admit(r *run) {
	r.Create(r.office, r.egress)
	r.AwaitReady(r.office, r.egress)
}

func remove(r *run) {
	r.guard.allowDeletion()
	r.Delete(r.Cluster, r.office)
	r.AwaitGone(append(r.All(), r.office, r.group())...)
	r.Delete(r.egress)
	r.AwaitGone(r.egress)
	assert.ElementsMatch(r.T, r.theirs, r.Resources(), "leaked in Azure")
	assert.Empty(r.T, append(r.SecretsAndRanges(), r.MachinesAndSets()...), "leaked in Kubernetes")
	assert.Empty(r.T, r.Backups(), "leaked in Kubernetes")
	if r.Exists(r.server) {
		assert.Len(r.T, world.List[struct{}](r.World, r.server+"/firewallRules"), 1, "leaked in the firewall")
	}
}

func shareGroup(r *run) {
	r.AzureCluster.Spec.ResourceGroup = "demo"
	r.AzureMachinePool.Spec.OrchestrationMode = infrav1.FlexibleOrchestrationMode
	r.putTheirs(r.Group("demo"), `{"tags": {"azure-operator-shared-with": "`+r.Namespace+`"}}`)
	r.putTheirs(r.Network("demo", "networkSecurityGroups/theirs"), `{}`)
	r.putTheirs(r.Network("demo", "publicIPAddresses/theirs"), `{"sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}`)
	r.putTheirs(r.Compute("demo", "disks/demo-workers-theirs_OSDisk"), `{"properties": {"diskSizeGB": 8, "creationData": {"createOption": "Empty"}}}`)
}

func createOld(r *run) {
	world.SetAnnotation(r.AzureMachine, "kubernetes-version", "v1.35.4")
	r.MachinePool.Spec.Template.Spec.Version, r.MachinePool.Spec.Replicas = "v1.35.4", new(int32(1))
	create(r)
}

func upgrade(r *run) {
	r.keepingData("before-the-upgrade", func() {
		r.Annotate(r.AzureMachine, "kubernetes-version", "v1.36.3")
		r.awaitMasters("running-version", "v1.36.3")
	})
}

func migrate(r *run) {
	r.Edit(r.AzureMachine, func() { r.AzureMachine.Spec.Image = world.Flatcar() })
	r.awaitMasters("stage", "WaitForBackupConfirmation")
	r.keepingData("before-the-migration", func() {
		r.Annotate(r.AzureMachine, "confirm", r.AzureMachine.Annotations["azure-operator.dev/gate"])
	})
}

// keepingData writes to the cluster, makes a change to its masters, and looks for all that was written.
func (r *run) keepingData(name string, change func()) {
	r.written = append(r.written, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}})
	r.Await(func() error {
		return client.IgnoreAlreadyExists(r.Workload("demo").Create(r.T.Context(), r.written[len(r.written)-1]))
	})
	change()
	r.awaitMasters("stage", "DeploymentCompleted")
	r.AwaitReady(r.AzureMachine)
	r.awaitWorkers()
	for _, was := range r.written {
		var is corev1.ConfigMap
		require.NoError(r.T, r.Workload("demo").Get(r.T.Context(), client.ObjectKeyFromObject(was), &is), "etcd's data was lost")
		assert.Equal(r.T, was.UID, is.UID)
	}
}

func (r *run) awaitMasters(annotation, value string) {
	r.T.Helper()
	r.Await(func() error {
		err := r.Refresh(r.AzureMachine)
		is := r.AzureMachine.Annotations["azure-operator.dev/"+annotation]
		return errors.Join(err, world.Unless(is == value, "the masters' %s is %s, not %s: %s", annotation, is, value, world.Condition(r.AzureMachine, "Ready").Message))
	})
}
