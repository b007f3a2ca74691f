package summary

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

type conditions = []metav1.Condition

func holds(conditionType string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue}
}

func notReady(message string) metav1.Condition {
	return metav1.Condition{Type: chain.ConditionReady, Status: metav1.ConditionFalse, Reason: "Rolling", Message: message}
}

func TestAClusterReportsItsWorstChild(t *testing.T) {
	const unobserved = "waiting for the MachineDeployment b to observe its spec"
	ready, stalled := holds(chain.ConditionReady), holds(chain.ConditionStalled)
	stale := ready
	stale.ObservedGeneration = 1
	for name, tc := range map[string]struct {
		pool, deployment conditions
		state            chain.State
		message          string
	}{
		"none if all are Ready":            {conditions{ready}, conditions{ready}, chain.StateDone, ""},
		"one without a status":             {conditions{ready}, nil, chain.StatePending, unobserved},
		"one that was Ready before":        {conditions{ready}, conditions{stale}, chain.StatePending, unobserved},
		"the first that waits":             {conditions{notReady("x")}, conditions{notReady("y")}, chain.StatePending, "MachinePool a: x"},
		"a stall before a wait":            {conditions{notReady("x")}, conditions{notReady("y"), stalled}, chain.StateStalled, "MachineDeployment b: y"},
		"a child's child, by its own name": {conditions{notReady("AzureMachinePool c: x")}, conditions{ready}, chain.StatePending, "AzureMachinePool c: x"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := chain.OutcomeOf(Cluster().EnsureCreated(t.Context(), &scope.Cluster{
				Object: &clusterv1.Cluster{},
				Pools:  []clusterv1.MachinePool{{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: clusterv1.MachinePoolStatus{Conditions: tc.pool}}},
				Deployments: []clusterv1.MachineDeployment{
					{ObjectMeta: metav1.ObjectMeta{Name: "b", Generation: 2}, Status: clusterv1.MachineDeploymentStatus{Conditions: tc.deployment}},
				},
			}))
			assert.Equal(t, tc.state, outcome.State)
			assert.Equal(t, tc.message, outcome.Message)
		})
	}
}

func TestReadyMastersAreNotBelievedRightAfterAnEdit(t *testing.T) {
	for name, tc := range map[string]struct {
		annotation, value     string
		cluster, controlPlane bool
	}{
		"without an edit":        {model.VersionAnnotation, "1.34.3", true, true},
		"with a new version":     {model.VersionAnnotation, "v1.35.0", false, false},
		"with more replicas":     {model.ReplicasAnnotation, "3", false, false},
		"with new kubeadm files": {model.KubeadmAnnotation, "digest", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			masters := &infrav1.AzureMachine{}
			masters.Annotations = map[string]string{model.VersionAnnotation: "1.34.3", model.RunningVersionAnnotation: "v1.34.3"}
			_, seen := observed.Record(t.Context(), masters)
			scope.ConditionsOf(masters).SetConditions(conditions{holds(chain.ConditionReady), holds("Master0Ready"), seen()})
			masters.Annotations[tc.annotation] = tc.value
			assert.Equal(t, tc.cluster, Cluster().EnsureCreated(t.Context(), &scope.Cluster{Object: &clusterv1.Cluster{}, AzureMachine: masters}) == nil)
			assert.Equal(t, tc.controlPlane, ControlPlane().EnsureCreated(t.Context(), &scope.ControlPlane{AzureMachine: masters}) == nil)
		})
	}
}

func TestAReadyAzureClusterIsNotBelievedRightAfterAnEdit(t *testing.T) {
	infra := &infrav1.AzureCluster{}
	_, seen := observed.Record(t.Context(), infra)
	scope.ConditionsOf(infra).SetConditions(conditions{holds(chain.ConditionReady), seen()})
	assert.NoError(t, Cluster().EnsureCreated(t.Context(), &scope.Cluster{Object: &clusterv1.Cluster{}, AzureCluster: infra}))
	infra.Generation++
	assert.ErrorContains(t, Cluster().EnsureCreated(t.Context(), &scope.Cluster{Object: &clusterv1.Cluster{}, AzureCluster: infra}), "to observe its spec")
}

func TestAReadyAzureMachinePoolIsNotBelievedRightAfterAnEdit(t *testing.T) {
	infra := &expv1.AzureMachinePool{Status: expv1.AzureMachinePoolStatus{Version: "v1.34.3", Replicas: 1}}
	scope.ConditionsOf(infra).SetConditions(conditions{holds(chain.ConditionReady)})
	for name, tc := range map[string]struct {
		version  string
		replicas *int32
		want     chain.State
	}{
		"without an edit":    {"1.34.3", nil, chain.StateDone},
		"with a new version": {"v1.35.0", nil, chain.StatePending},
		"with no replicas":   {"v1.34.3", new(int32(0)), chain.StatePending},
	} {
		t.Run(name, func(t *testing.T) {
			pool := &clusterv1.MachinePool{}
			pool.Spec.Template.Spec.Version, pool.Spec.Replicas = tc.version, tc.replicas
			assert.Equal(t, tc.want, chain.OutcomeOf(MachinePool().EnsureCreated(t.Context(), &scope.MachinePool{Object: pool, AzureMachinePool: infra})).State)
		})
	}
}
