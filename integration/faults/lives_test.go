package faults_test

import (
	"errors"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// life is a story whose phases build on each other.
type life struct {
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
	uniform = life{name: "uniform", prepare: (*run).putDatabase, phases: []phase{
		{"create", create}, {"scale", scale}, {"roll", roll}, {"firewall", admit}, {"delete", remove},
	}}
	// flexible lives in someone else's group, among things of the types that the operator sweeps.
	flexible = life{name: "flexible", prepare: shareGroup, phases: []phase{
		{"create", create}, {"scale", scale}, {"roll", roll}, {"delete", remove},
	}}
	masters = life{name: "masters", real: true, prepare: createOld, phases: []phase{
		{"upgrade", upgrade}, {"migration", migrate},
	}}
	lives = []life{uniform, flexible, masters}

	brief = life{name: "brief", prepare: (*run).putDatabase, phases: []phase{
		{"create", func(r *run) { create(r); admit(r) }}, {"delete", remove},
	}}
)

const firstSize, secondSize = "Standard_D4s_v5", "Standard_D2s_v5"

func create(r *run) {
	r.Create(r.All()...)
	r.awaitPool()
}

func scale(r *run) {
	for _, replicas := range []int32{3, 2} {
		r.setReplicas(replicas)
		r.awaitPool()
	}
}

func roll(r *run) {
	r.setSize(secondSize)
	r.awaitPool()
}

func admit(r *run) {
	r.Create(r.office, r.egress)
	r.AwaitReady(r.office, r.egress)
}

func remove(r *run) {
	r.guard.doom()
	r.Delete(r.Cluster, r.office)
	r.AwaitGone(append(r.All(), r.office)...)
	r.Delete(r.egress)
	r.AwaitGone(r.egress)
	assert.ElementsMatch(r.T, r.theirs, r.Resources(), "leaked in Azure")
	assert.Empty(r.T, r.SecretsAndRanges(), "leaked in Kubernetes")
	if r.Exists(r.server) {
		assert.Len(r.T, world.List[struct{}](r.World, r.server+"/firewallRules"), 1, "leaked in the firewall")
	}
}

func shareGroup(r *run) {
	r.AzureCluster.Spec.ResourceGroup = "demo"
	r.AzureMachinePool.Spec.OrchestrationMode = infrav1.FlexibleOrchestrationMode
	r.putTheirs(r.Group("demo"), `{}`)
	r.putTheirs(r.Network("demo", "networkSecurityGroups/theirs"), `{}`)
	r.putTheirs(r.Network("demo", "publicIPAddresses/theirs"), `{"sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}`)
	r.putTheirs(r.Compute("demo", "disks/demo-workers-theirs_OSDisk"), `{"properties": {"diskSizeGB": 8, "creationData": {"createOption": "Empty"}}}`)
}

func createOld(r *run) {
	world.SetAnnotation(r.AzureMachine, "kubernetes-version", "v1.33.5")
	r.MachinePool.Spec.Template.Spec.Version, r.MachinePool.Spec.Replicas = "v1.33.5", new(int32(1))
	create(r)
}

func upgrade(r *run) {
	r.keepingData("before-the-upgrade", func() {
		r.Annotate(r.AzureMachine, "kubernetes-version", "v1.34.3")
		r.awaitMasters("running-version", "v1.34.3")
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
	r.awaitPool()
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

func (r *run) setReplicas(n int32) {
	r.Edit(r.MachinePool, func() { r.MachinePool.Spec.Replicas = &n })
}

func (r *run) setSize(size string) {
	r.Edit(r.AzureMachinePool, func() { r.AzureMachinePool.Spec.Template.VMSize = size })
}

// awaitPool waits until the cluster is Ready with the workers that were last asked for.
func (r *run) awaitPool() {
	r.T.Helper()
	replicas, size := int(*r.MachinePool.Spec.Replicas), r.AzureMachinePool.Spec.Template.VMSize
	r.AwaitReady(r.Cluster)
	api := r.Workload("demo")
	r.Await(func() error {
		var nodes corev1.NodeList
		err := errors.Join(api.List(r.T.Context(), &nodes), r.Refresh(r.AzureMachinePool))
		var sizes []string
		for _, node := range nodes.Items {
			if strings.HasPrefix(node.Name, r.AzureMachinePool.Name) {
				sizes = append(sizes, node.Labels[corev1.LabelInstanceTypeStable])
			}
		}
		ready := world.Condition(r.AzureMachinePool, "Ready")
		done := slices.Equal(sizes, slices.Repeat([]string{size}, replicas)) && ready.Status == metav1.ConditionTrue
		return errors.Join(err, world.Unless(done, "the workers are %q, not %d of %s: %s", sizes, replicas, size, ready.Message))
	})
	r.AwaitReady(r.Cluster)
}
