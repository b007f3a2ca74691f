package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	capzexp "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The Azure kinds carry its conditions.
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

var inDefault = View{Scope: Scope{Namespace: "default"}}

// text begins with an empty line, as a table in a raw string does.
func text(t *testing.T, v View, roots []Node) string {
	var out strings.Builder
	require.NoError(t, v.WriteText(&out, roots))
	return "\n" + out.String()
}

func notReady(message string) []metav1.Condition {
	return []metav1.Condition{{Type: "Ready", Status: "False", Message: message}}
}

// halfBuilt is a cluster whose network stands, and whose pool lacks its AzureMachinePool.
func halfBuilt() *objects {
	cluster := capi.Cluster{ObjectMeta: named("demo")}
	cluster.Spec.InfrastructureRef = capi.ContractVersionedObjectReference{Kind: "AzureCluster", Name: "network"}
	cluster.Status = capi.ClusterStatus{
		Conditions:   notReady("the masters"),
		ControlPlane: &capi.ClusterControlPlaneStatus{DesiredReplicas: new(int32(3)), ReadyReplicas: new(int32(1))},
		Workers:      &capi.WorkersStatus{DesiredReplicas: new(int32(2))},
	}
	network := capz.AzureCluster{ObjectMeta: named("network")}
	network.Spec.Location, network.Spec.NetworkSpec.Vnet.CIDRBlocks = "westeurope", []string{"10.0.0.0/20"}
	network.Status.Conditions = capiv1beta1.Conditions{{Type: "Ready", Status: "True"}}
	masters := capz.AzureMachine{ObjectMeta: named("demo-master-0")}
	masters.Annotations = map[string]string{model.StageAnnotation: "DeploymentInitialized"}
	masters.Status.Conditions = capiv1beta1.Conditions{{Type: "Ready", Status: "False"}, {Type: "Stalled", Status: "True", Message: "more\nquota\x1b"}}
	pool := capi.MachinePool{ObjectMeta: named("workers"), Spec: capi.MachinePoolSpec{ClusterName: "demo", Replicas: new(int32(2))}}
	pool.Spec.Template.Spec.InfrastructureRef = capi.ContractVersionedObjectReference{Kind: "AzureMachinePool", Name: "vms"}

	var o objects
	o.clusters.Items, o.azureClusters.Items = []capi.Cluster{cluster}, []capz.AzureCluster{network}
	o.masters.Items, o.pools.Items = []capz.AzureMachine{masters}, []capi.MachinePool{pool}
	return &o
}

func TestTheTableSaysWhatEachPartWaitsFor(t *testing.T) {
	assert.Equal(t, `
NAME                           STATE        VERSION  PROGRESS                  WAITING FOR
Cluster/demo                   Reconciling           1/3 masters, 0/2 workers  the masters
├─ AzureCluster/network        Ready                 westeurope, 10.0.0.0/20
├─ AzureMachine/demo-master-0  Stalled               DeploymentInitialized     more quota
└─ MachinePool/workers         Pending               0/2 nodes                 the operator, which has not seen it yet
   └─ AzureMachinePool/vms     Missing                                         its manifest to be applied
`, text(t, inDefault, halfBuilt().build("")))
}

func TestObjectsFindTheirPlace(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*objects)
		only   string
		want   string
	}{
		"parts without their Cluster": {
			change: func(o *objects) {
				o.clusters.Items = nil
				o.azureClusters.Items[0].Labels = map[string]string{capi.ClusterNameLabel: "demo"}
			},
			want: "demo:Missing network:Ready demo-master-0:Stalled workers:Pending vms:Missing",
		},
		"a part of the same name in another namespace": {
			change: func(o *objects) { o.azureClusters.Items[0].Namespace = "other" },
			only:   "demo",
			want:   "demo:Reconciling network:Missing demo-master-0:Stalled workers:Pending vms:Missing",
		},
		"a deletion under way": {
			change: func(o *objects) {
				o.clusters.Items[0].DeletionTimestamp = new(metav1.Now())
				o.masters.Items, o.pools.Items = nil, nil
			},
			want: "demo:Deleting network:Ready demo-master-0:Gone",
		},
		"an AzureMachinePool that outlives its MachinePool": {
			change: func(o *objects) {
				o.pools.Items, o.azurePools.Items = nil, []capzexp.AzureMachinePool{{ObjectMeta: named("vms")}}
				o.azurePools.Items[0].Labels = map[string]string{capi.ClusterNameLabel: "demo"}
			},
			want: "demo:Reconciling network:Ready demo-master-0:Stalled vms:Pending",
		},
		"a cluster of another provider": {
			change: func(o *objects) { o.clusters.Items[0].Spec.InfrastructureRef.Kind = "AWSCluster" },
			only:   "demo",
		},
	} {
		o := halfBuilt()
		c.change(o)
		var got []string
		for _, r := range inDefault.rows(o.build(c.only)) {
			got = append(got, r.Name+":"+string(r.State))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}

func TestReadyIsNotTakenAtFaceValue(t *testing.T) {
	ready := metav1.Condition{Type: "Ready", Status: "True", ObservedGeneration: 1}
	for want, c := range map[State]struct {
		object metav1.ObjectMeta
		also   metav1.Condition
	}{
		Ready:       {also: metav1.Condition{Type: "Stalled", Status: "False"}},
		Reconciling: {also: metav1.Condition{Type: "Reconciling", Status: "True"}},
		Pending:     {object: metav1.ObjectMeta{Generation: 2}},
		Paused:      {also: metav1.Condition{Type: "Paused", Status: "True"}},
		Deleting:    {object: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}},
	} {
		got, _ := judge(&c.object, []metav1.Condition{ready, c.also})
		assert.Equal(t, want, got)
	}
}

func TestTheMastersShowUnderTheirControlPlane(t *testing.T) {
	o := halfBuilt()
	o.clusters.Items[0].Spec.ControlPlaneRef = capi.ContractVersionedObjectReference{Kind: "KubeadmControlPlane", Name: "masters"}
	o.controlPlanes.Items = []controlplanev1.KubeadmControlPlane{{ObjectMeta: named("masters")}}
	o.controlPlanes.Items[0].Status.Version = "v1.34.3"
	controlPlane := o.build("")[0].Children[1]
	assert.Equal(t, "0/1 masters, v1.34.3", controlPlane.Progress)
	assert.Equal(t, "demo-master-0", controlPlane.Children[0].Name)
}

func TestMachinesShowAsTheyAreAndNotAsTheSpecAsks(t *testing.T) {
	o := halfBuilt()
	o.azurePools.Items = []capzexp.AzureMachinePool{{ObjectMeta: named("vms")}}
	o.azurePools.Items[0].Spec.Template.VMSize = "Standard_D8s_v5"
	for name, kind := range map[string]string{"md": "AzureMachineTemplate", "another-providers": "AWSMachineTemplate"} {
		deployment := capi.MachineDeployment{ObjectMeta: named(name), Spec: capi.MachineDeploymentSpec{ClusterName: "demo", Replicas: new(int32(2))}}
		deployment.Spec.Template.Spec.InfrastructureRef.Kind, deployment.Status.ReadyReplicas = kind, new(int32(1))
		o.deployments.Items = append(o.deployments.Items, deployment)
	}
	for _, m := range []struct{ kind, name, size, version string }{
		{"AzureMachine", "demo-master-0", "Standard_D2s_v5", "v1.35.0"},
		{"AzureMachinePool", "vms", "Standard_D8s_v5", "v1.34.3"},
		{"AzureMachinePool", "vms", "Standard_D4s_v5", "v1.34.3"},
		{"AzureMachinePool", "vms", "Standard_D4s_v5", "v1.34.3"},
		{"MachineDeployment", "md", "Standard_D4s_v5", "v1.35.0"},
		{"MachineDeployment", "md", "Standard_D4s_v5", "v1.34.3"},
		{"MachineDeployment", "vms", "Standard_E4s_v5", "v1.34.3"},
	} {
		record, err := state.Document[state.Machine]{}.Edit(func(r *state.Machine) { r.Size = m.size })
		require.NoError(t, err)
		o.machines.Items = append(o.machines.Items, capi.Machine{Spec: capi.MachineSpec{Version: m.version, ProviderID: "azure:///vm"}, ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Labels: map[string]string{"azure-operator.dev/kind": m.kind, "azure-operator.dev/name": m.name},
			Annotations: map[string]string{state.MachineAnnotation: string(record.Bytes())},
		}})
	}
	withoutVM := o.machines.Items[0]
	withoutVM.Spec.ProviderID = ""
	o.machines.Items = append(o.machines.Items, withoutVM)
	var got []string
	for _, r := range inDefault.rows(o.build(""))[2:] {
		got = append(got, r.branch+r.name()+": "+r.Progress)
	}
	assert.Equal(t, []string{
		"├─ AzureMachine/demo-master-0: DeploymentInitialized, 1 x Standard_D2s_v5",
		"├─ MachineDeployment/md: 1/2 nodes, 1 x Standard_D4s_v5 at v1.34.3, 1 x Standard_D4s_v5 at v1.35.0",
		"└─ MachinePool/workers: 0/2 nodes",
		"   └─ AzureMachinePool/vms: 2 x Standard_D4s_v5, 1 x Standard_D8s_v5",
	}, got)
}

func TestWarningsShowBesideReadyMasters(t *testing.T) {
	masters := &capz.AzureMachine{ObjectMeta: named("demo-master-0")}
	scope.ConditionsOf(masters).SetConditions([]metav1.Condition{
		{Type: "Ready", Status: metav1.ConditionTrue},
		{Type: "AddOnsHealthy", Status: metav1.ConditionFalse, Reason: "Failing", Message: "cloud-controller-manager keeps exiting"},
		{Type: "ImageAvailable", Status: metav1.ConditionFalse, Reason: "ImageNotFound", Message: "westeurope lacks the image"},
	})
	node := describeMasters(masters)
	assert.Equal(t, Ready, node.State)
	assert.Equal(t, "the add-on cloud-controller-manager keeps exiting; warning: westeurope lacks the image", node.Message)
}
