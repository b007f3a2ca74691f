package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/metrics"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestOnlyTheLeaderReportsObjects(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	holds := func(condition, reason string, age time.Duration) metav1.Condition {
		return metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.NewTime(now.Add(-age))}
	}
	with := func(obj client.Object, name string, conditions ...metav1.Condition) client.Object {
		obj.SetNamespace("shop")
		obj.SetName(name)
		scope.ConditionsOf(obj).SetConditions(conditions)
		return obj
	}
	backup := func(name string, age time.Duration, condition string) client.Object {
		return with(&v1alpha1.EtcdBackup{
			Spec: v1alpha1.EtcdBackupSpec{ClusterName: "well"}, Status: v1alpha1.EtcdBackupStatus{TakenAt: metav1.NewTime(now.Add(-age))},
		}, name, holds(condition, condition, age))
	}
	masters := &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{clusterv1.ClusterNameLabel: "gated"}, Annotations: map[string]string{model.GateAnnotation: "gate-1"},
	}}
	cache := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(
		backup("first", 3*time.Hour, "Ready"), backup("second", 2*time.Hour, "Ready"), backup("third", time.Hour, "Stalled"),
		with(&clusterv1.Cluster{}, "well", holds("Ready", "Ready", time.Hour), holds("Hibernated", "Hibernated", time.Minute),
			metav1.Condition{Type: "BackedUp", Status: metav1.ConditionFalse, Reason: "BackupFailed"}, metav1.Condition{Type: "Paused", Status: metav1.ConditionFalse}),
		with(&clusterv1.Cluster{}, "paused", holds("Ready", "Ready", time.Hour), holds("Paused", "Paused", time.Second)),
		with(&clusterv1.Cluster{}, "another-providers"),
		with(&clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Labels: masters.Labels}}, "md", holds("Reconciling", "Rolling", time.Minute)),
		with(masters, "gated-master-0", holds("Stalled", "WaitForRestore", time.Minute), holds("Stage", "WaitForRestore", time.Hour)),
		with(&infrav1.AzureMachine{}, "well-master-0", holds("Ready", "Ready", time.Hour), holds("Stage", "DeploymentCompleted", time.Hour),
			holds("Master0Ready", "Ready", 0), holds("Master1Ready", "Ready", 0), holds("RotatingAuthorities", "TrustBoth", 0),
			metav1.Condition{Type: "AuthoritiesValid", Status: metav1.ConditionFalse}, metav1.Condition{Type: "ImageAvailable", Status: metav1.ConditionFalse}),
		&v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}, Status: v1alpha1.RolloutPolicyStatus{
			Phase: v1alpha1.RolloutHalted, Waves: []v1alpha1.WaveStatus{{Name: "all", Clusters: 9, Waiting: 5, Skipped: 2, Admitted: make([]v1alpha1.AdmittedCluster, 1)}},
		}},
	).Build()

	elected, registry := make(chan struct{}), prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.Objects{Cache: cache, Elected: elected, Now: func() time.Time { return now }})
	scrape := func() []string {
		reply := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
		return regexp.MustCompile(`(?m)^azure.*$`).FindAllString(reply.Body.String(), -1)
	}

	assert.Equal(t, []string{"azure_operator_leader 0"}, scrape())
	close(elected)
	assert.Equal(t, []string{
		`azure_operator_authorities_expiring{cluster_name="well",namespace="shop"} 1`,
		`azure_operator_authorities_rotating{cluster_name="well",namespace="shop",phase="TrustBoth"} 1`,
		`azure_operator_backup_age_seconds{cluster_name="well",namespace="shop"} 7200`,
		`azure_operator_backup_failing{cluster_name="well",namespace="shop",reason="BackupFailed"} 1`,
		`azure_operator_cluster_hibernation_seconds{cluster_name="well",namespace="shop",phase="Hibernated"} 60`,
		`azure_operator_leader 1`,
		`azure_operator_masters_gate_waiting{cluster_name="gated",namespace="shop",state="WaitForRestore"} 1`,
		`azure_operator_masters_image_gone{cluster_name="well",namespace="shop"} 1`,
		`azure_operator_masters_state_seconds{cluster_name="gated",namespace="shop",state="WaitForRestore"} 3600`,
		`azure_operator_masters_state_seconds{cluster_name="well",namespace="shop",state="DeploymentCompleted"} 3600`,
		`azure_operator_masters_surplus{cluster_name="well",namespace="shop"} 1`,
		`azure_operator_object_unready_seconds{cluster_name="gated",condition="Reconciling",kind="MachineDeployment",name="md",namespace="shop",reason="Rolling"} 60`,
		`azure_operator_object_unready_seconds{cluster_name="gated",condition="Stalled",kind="AzureMachine",name="gated-master-0",namespace="shop",reason="WaitForRestore"} 60`,
		`azure_operator_object_unready_seconds{cluster_name="paused",condition="Paused",kind="Cluster",name="paused",namespace="shop",reason="Paused"} 1`,
		`azure_operator_objects{condition="Paused",kind="AzureMachine"} 0`,
		`azure_operator_objects{condition="Paused",kind="Cluster"} 1`,
		`azure_operator_objects{condition="Paused",kind="MachineDeployment"} 0`,
		`azure_operator_objects{condition="Ready",kind="AzureMachine"} 1`,
		`azure_operator_objects{condition="Ready",kind="Cluster"} 1`,
		`azure_operator_objects{condition="Ready",kind="MachineDeployment"} 0`,
		`azure_operator_objects{condition="Reconciling",kind="AzureMachine"} 0`,
		`azure_operator_objects{condition="Reconciling",kind="Cluster"} 0`,
		`azure_operator_objects{condition="Reconciling",kind="MachineDeployment"} 1`,
		`azure_operator_objects{condition="Stalled",kind="AzureMachine"} 1`,
		`azure_operator_objects{condition="Stalled",kind="Cluster"} 0`,
		`azure_operator_objects{condition="Stalled",kind="MachineDeployment"} 0`,
		`azure_operator_rollout_clusters{policy="fleet",state="admitted",wave="all"} 1`,
		`azure_operator_rollout_clusters{policy="fleet",state="selected",wave="all"} 9`,
		`azure_operator_rollout_clusters{policy="fleet",state="skipped",wave="all"} 2`,
		`azure_operator_rollout_clusters{policy="fleet",state="waiting",wave="all"} 5`,
		`azure_operator_rollout_halted{policy="fleet"} 1`,
	}, scrape())
}
