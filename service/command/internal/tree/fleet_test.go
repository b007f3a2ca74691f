package tree

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

var ready = []metav1.Condition{{Type: "Ready", Status: "True"}}

// fleet returns healthy clusters of one master and nine workers. The first has the label env=test, and the others env=production.
func fleet(clusters int) *objects {
	var o objects
	for i := range clusters {
		name := fmt.Sprint("c", i)
		cluster := capi.Cluster{ObjectMeta: named(name)}
		cluster.Labels = map[string]string{"env": []string{"test", "production"}[min(i, 1)]}
		cluster.Spec.InfrastructureRef = capi.ContractVersionedObjectReference{Kind: kindAzureCluster, Name: name}
		cluster.Status = capi.ClusterStatus{Conditions: ready, Workers: &capi.WorkersStatus{DesiredReplicas: new(int32(9)), ReadyReplicas: new(int32(9))}}
		network, masters := capz.AzureCluster{ObjectMeta: named(name)}, capz.AzureMachine{ObjectMeta: named(name + model.MastersSuffix)}
		network.Spec.Location, masters.Annotations = "westeurope", map[string]string{model.RunningVersionAnnotation: "v1.36.3"}
		scope.ConditionsOf(&network).SetConditions(ready)
		scope.ConditionsOf(&masters).SetConditions(ready)
		workers := capi.MachineDeployment{ObjectMeta: named(name), Spec: capi.MachineDeploymentSpec{ClusterName: name, Replicas: new(int32(9))}}
		workers.Spec.Template.Spec.InfrastructureRef.Kind = model.KindMachineTemplate
		workers.Status = capi.MachineDeploymentStatus{Conditions: ready, ReadyReplicas: new(int32(9))}

		o.clusters.Items, o.azureClusters.Items = append(o.clusters.Items, cluster), append(o.azureClusters.Items, network)
		o.masters.Items, o.deployments.Items = append(o.masters.Items, masters), append(o.deployments.Items, workers)
		for n := range 10 {
			m := capi.Machine{ObjectMeta: named(fmt.Sprint(name, "-", n)), Spec: capi.MachineSpec{ClusterName: name, Version: "v1.36.3", ProviderID: "azure:///vm"}}
			m.Labels = map[string]string{machine.KindLabel: kindDeployment, machine.NameLabel: name}
			m.Annotations = map[string]string{state.MachineAnnotation: `{"version":2,"size":"Standard_D4s_v5"}`}
			if n == 0 {
				m.Labels = map[string]string{machine.KindLabel: kindAzureMachine, machine.NameLabel: masters.Name}
			}
			o.machines.Items = append(o.machines.Items, m)
		}
	}
	return &o
}

func selector(t *testing.T, text string) labels.Selector {
	s, err := labels.Parse(text)
	require.NoError(t, err)
	return s
}

// names returns the objects that a view shows.
func names(v View, o *objects) (all []string) {
	for _, r := range visible(v.rows(v.selected(o.build(v.Cluster)))) {
		all = append(all, r.name())
	}
	return all
}

func TestAHealthyClusterTakesOneLine(t *testing.T) {
	o := fleet(3)
	o.deployments.Items[1].Status.Conditions = notReady("a node")
	assert.Equal(t, `
NAME                         STATE        VERSION  PROGRESS                        WAITING FOR
Cluster/c0                   Ready        v1.36.3  9/9 workers
Cluster/c1                   Ready        v1.36.3  9/9 workers
├─ AzureCluster/c1           Ready                 westeurope
├─ AzureMachine/c1-master-0  Ready        v1.36.3  1 x Standard_D4s_v5
└─ MachineDeployment/c1      Reconciling           9/9 nodes, 9 x Standard_D4s_v5  a node
Cluster/c2                   Ready        v1.36.3  9/9 workers
`, text(t, inDefault, o.build("")))
	assert.Len(t, names(View{Scope: Scope{Cluster: "c0"}}, o), 4, "a named cluster shows its parts")
}

func TestTheWideTableTellsWorkersThatAreBehind(t *testing.T) {
	o := fleet(1)
	o.machines.Items[9].Spec.Version = "v1.35.0"
	assert.Regexp(t, `NAMESPACE +NAME +STATE +VERSION +PROGRESS +LOCATION .*MACHINES +REASON
default +Cluster/c0 +Ready +v1.36.3 +9/9 workers +westeurope +1 x Standard_D4s_v5 at v1.35.0, 9 x Standard_D4s_v5 at v1.36.3
$`, text(t, View{Wide: true}, o.build("")))
}

func TestProblemsLeavesOutWhatIsHealthy(t *testing.T) {
	o, problems := fleet(2), View{Problems: true}
	assert.Equal(t, "\nno problems in any namespace\n", text(t, problems, o.build("")))
	var out strings.Builder
	require.NoError(t, problems.WriteJSON(&out, o.build(""), ""))
	assert.Equal(t, "[]\n", out.String())

	scope.ConditionsOf(&o.masters.Items[1]).SetConditions([]metav1.Condition{ready[0], {Type: scope.ConditionImageAvailable, Status: "False", Reason: "ImageNotFound", Message: "no image"}})
	assert.Equal(t, []string{"Cluster/c1", "AzureCluster/c1", "AzureMachine/c1-master-0", "MachineDeployment/c1"}, names(problems, o), "a warning counts")
}

func TestJSONHasTheWholeTreeOfAHealthyCluster(t *testing.T) {
	var out strings.Builder
	require.NoError(t, inDefault.WriteJSON(&out, fleet(1).build(""), ""))
	var roots []Node
	require.NoError(t, json.Unmarshal([]byte(out.String()), &roots))
	assert.Equal(t, "v1.36.3", roots[0].Version)
	assert.Len(t, roots[0].Children, 3)
}

func TestASelectorGoesByTheClustersLabels(t *testing.T) {
	o := fleet(2)
	o.azureClusters.Items[1].Labels = map[string]string{"env": "test"}
	o.groups.Items = []azurev1.ResourceGroup{{ObjectMeta: named("data")}}
	for _, env := range []string{"test", "production"} {
		server := azurev1.MySQLServer{ObjectMeta: named(env), Spec: azurev1.MySQLServerSpec{ResourceGroup: "data"}}
		server.Labels = map[string]string{"env": env}
		o.servers.Items = append(o.servers.Items, server)
	}
	assert.Equal(t, []string{"Cluster/c0", "ResourceGroup/data", "MySQLServer/test"}, names(View{Scope: Scope{Selector: selector(t, "env=test")}}, o))

	none := View{Scope: Scope{Selector: selector(t, "env=tset")}}
	assert.Equal(t, "\nno Azure clusters with the labels env=tset in any namespace\n", text(t, none, none.selected(o.build(""))))
}

func TestAWatchOfProblemsShowsOneBeginAndEnd(t *testing.T) {
	var out, stream strings.Builder
	o, view := fleet(2), View{Scope: inDefault.Scope, Problems: true}
	showText, showJSON := view.NewDisplay(&out), view.NewJSONStream(&stream)
	for _, change := range []func(){
		func() {},
		func() { o.deployments.Items[1].Status.Conditions = notReady("a node") },
		func() { o.masters.Items[0].Annotations[model.RunningVersionAnnotation] = "v1.37.2" },
		func() { o.deployments.Items[1].Status.Conditions = ready },
	} {
		change()
		require.NoError(t, showText(o.build("")))
		require.NoError(t, showJSON(o.build("")))
	}
	assert.Regexp(t, `^no problems in namespace default
MachineDeployment/c1 +Reconciling .* a node
MachineDeployment/c1 +Ready .*
$`, out.String())
	assert.Regexp(t, `^\[\]\n.*a node.*\n\[\]\n$`, stream.String())
}

// server answers lists in pages, as an API server does, and counts them.
type server struct {
	client.Reader
	objects  *objects
	requests int
}

func (s *server) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	s.requests++
	asked := new(client.ListOptions).ApplyOptions(options)
	for _, all := range s.objects.lists() {
		if reflect.TypeOf(all) != reflect.TypeOf(list) {
			continue
		}
		first, _ := strconv.Atoi(asked.Continue)
		items := reflect.ValueOf(all).Elem().FieldByName("Items")
		end := items.Len()
		if next := first + int(asked.Limit); asked.Limit > 0 && next < end {
			end = next
			list.SetContinue(strconv.Itoa(next))
		}
		reflect.ValueOf(list).Elem().FieldByName("Items").Set(items.Slice(first, end))
	}
	return nil
}

func TestAFleetIsReadInPages(t *testing.T) {
	s := &server{objects: fleet(120)}
	o, err := list(t.Context(), paged{s}, Scope{})
	require.NoError(t, err)
	assert.Equal(t, s.objects.machines.Items, o.machines.Items)
	assert.Equal(t, len(o.lists())+2, s.requests, "1,200 Machines take three pages")
}

func BenchmarkStatus(b *testing.B) {
	for _, clusters := range []int{250, 2500} {
		b.Run(strconv.Itoa(clusters), func(b *testing.B) {
			s := &server{objects: fleet(clusters)}
			b.ReportAllocs()
			for b.Loop() {
				s.requests = 0
				o, err := list(b.Context(), paged{s}, Scope{})
				require.NoError(b, err)
				require.NoError(b, View{Wide: true}.WriteText(io.Discard, o.build("")))
			}
			b.ReportMetric(float64(s.requests), "requests/op")
		})
	}
}
