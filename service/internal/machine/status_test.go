package machine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

var readyNode = workload.Node{
	Name: "a", Ready: true, Info: corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"},
	Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.1.4"}},
}

func typesWith(m *clusterv1.Machine, status metav1.ConditionStatus) (types []string) {
	for _, c := range m.Status.Conditions {
		if c.Status == status {
			types = append(types, c.Type)
		}
	}
	return types
}

func TestThePhaseAndConditionsOfAMachine(t *testing.T) {
	provisioned := []string{"UpToDate", "InfrastructureReady"}
	running := append([]string{"Available", "Ready", "NodeReady"}, provisioned...)
	for name, tc := range map[string]struct {
		observed Observed
		phase    string
		holding  []string
		notReady string
	}{
		"without a VM":            {Observed{}, "Provisioning", []string{"UpToDate"}, "the VM is missing"},
		"while the VM is created": {Observed{State: "Creating"}, "Provisioning", []string{"UpToDate"}, "the VM is Creating"},
		"with a failed VM":        {Observed{State: "Failed", Failure: "AllocationFailed"}, "Provisioning", []string{"UpToDate"}, "the VM is Failed: AllocationFailed"},
		"before the node joins":   {Observed{State: "succeeded"}, "Provisioned", provisioned, "the node has not joined"},
		"with a NotReady node":    {Observed{Node: workload.Node{Name: "a", Problem: "is not Ready"}}, "Running", provisioned, "the node is not Ready"},
		"with a Ready node":       {Observed{State: "Succeeded", Node: readyNode}, "Running", running, ""},
		"after a failed update":   {Observed{State: "Failed", Node: readyNode}, "Running", running, ""},
		"when outdated":           {Observed{Node: readyNode, Outdated: "its size differs"}, "Running", []string{"Available", "Ready", "NodeReady", "InfrastructureReady"}, ""},
		"while it is drained": {
			Observed{Node: readyNode, Deleting: true}, "Deleting", append([]string{"NodeReady", "Deleting"}, provisioned...), "the machine is being deleted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var m clusterv1.Machine
			setStatus(&m, tc.observed)
			assert.Equal(t, tc.phase, m.Status.Phase)
			assert.ElementsMatch(t, tc.holding, typesWith(&m, metav1.ConditionTrue))
			assert.Empty(t, typesWith(&m, metav1.ConditionUnknown))
			assert.Equal(t, tc.notReady, meta.FindStatusCondition(m.Status.Conditions, "Ready").Message)
		})
	}
}

func TestAMachineShowsItsNodeAndASecondReportChangesNothing(t *testing.T) {
	m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Generation: 3}}
	setStatus(m, Observed{Node: readyNode})
	assert.Equal(t, "a", m.Status.NodeRef.Name)
	assert.Equal(t, "v1.34.3", m.Status.NodeInfo.KubeletVersion)
	assert.Equal(t, clusterv1.MachineAddresses{{Type: "InternalIP", Address: "10.0.1.4"}}, m.Status.Addresses)
	assert.EqualValues(t, 3, meta.FindStatusCondition(m.Status.Conditions, "Ready").ObservedGeneration)

	before := m.DeepCopy()
	setStatus(m, Observed{Node: readyNode})
	assert.Equal(t, before, m)
}

func TestAnOutageOfTheAPIMakesUnknownOnlyWhatTheNodeTells(t *testing.T) {
	var m clusterv1.Machine
	setStatus(&m, Observed{Node: readyNode, Health: model.Health{Checked: true}})
	setStatus(&m, Observed{State: "Succeeded", Unknown: true})
	assert.Equal(t, "Running", m.Status.Phase)
	assert.Equal(t, "a", m.Status.NodeRef.Name)
	assert.ElementsMatch(t, []string{"Available", "Ready", "NodeReady"}, typesWith(&m, metav1.ConditionUnknown))
	assert.Contains(t, typesWith(&m, metav1.ConditionTrue), "HealthCheckSucceeded")
}

func TestTheHealthConditionComesAndGoesWithAMachineHealthCheck(t *testing.T) {
	var m clusterv1.Machine
	setStatus(&m, Observed{Node: readyNode, Health: model.Health{Checked: true, Finding: "has a full disk"}})
	assert.Equal(t, 1, CountUnhealthy([]clusterv1.Machine{m}))
	setStatus(&m, Observed{Node: readyNode})
	assert.Nil(t, meta.FindStatusCondition(m.Status.Conditions, "HealthCheckSucceeded"))
}
