package machine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope/scopetest"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

const notReadyFor5Minutes = `checks: {unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: 300}]}` + "\n"

var now = scopetest.Start

func healthCheckObject(t *testing.T, name, spec string) *clusterv1.MachineHealthCheck {
	t.Helper()
	obj := &clusterv1.MachineHealthCheck{ObjectMeta: scopetest.Meta(name), Spec: clusterv1.MachineHealthCheckSpec{ClusterName: scopetest.Cluster}}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &obj.Spec))
	return obj
}

func healthCheck(t *testing.T, spec string) HealthCheck {
	t.Helper()
	check, err := model.NewHealthCheck(healthCheckObject(t, "check", spec))
	require.NoError(t, err)
	return HealthCheck{HealthCheck: check}
}

func withoutNode(age time.Duration) Target {
	return Target{Machine: &Machine{Machine: &clusterv1.Machine{}, Record: state.Machine{UnreadySince: now.Add(-age)}}}
}

func withReady(status corev1.ConditionStatus, age time.Duration) Target {
	node := workload.Node{Name: "a", Conditions: []workload.Condition{{Type: corev1.NodeReady, Status: status, Since: now.Add(-age)}}}
	return Target{Machine: &Machine{Machine: &clusterv1.Machine{}}, Node: node}
}

func annotated(target Target, key string) Target {
	target.Annotations = map[string]string{key: ""}
	return target
}

func TestWhatAMachineHealthCheckFinds(t *testing.T) {
	for name, tc := range map[string]struct {
		spec   string
		target Target
		want   model.Health
	}{
		"nothing on a machine that it does not select": {`selector: {matchLabels: {team: blue}}`, withoutNode(time.Hour), model.Health{}},
		"nothing on a Ready node":                      {notReadyFor5Minutes, withReady("True", time.Hour), model.Health{Checked: true}},
		"nothing in a status that it does not list":    {notReadyFor5Minutes, withReady("Unknown", time.Hour), model.Health{Checked: true}},
		"when a condition will have lasted too long":   {notReadyFor5Minutes, withReady("False", time.Minute), model.Health{Checked: true, Recheck: 4 * time.Minute}},
		"when a node will be overdue":                  {"", withoutNode(time.Minute), model.Health{Checked: true, Recheck: 9 * time.Minute}},
		"a node that is overdue":                       {"", withoutNode(10 * time.Minute), model.Health{Checked: true, Finding: "has had no node for 10m0s"}},
		"no node overdue without a startup timeout":    {`checks: {nodeStartupTimeoutSeconds: 0}`, withoutNode(time.Hour), model.Health{Checked: true}},
		"a condition that has lasted too long": {
			notReadyFor5Minutes, withReady("False", 5*time.Minute), model.Health{Checked: true, Finding: "has had the node condition Ready=False for 5m0s"},
		},
		"a request for remediation": {
			"", annotated(withReady("True", 0), clusterv1.RemediateMachineAnnotation),
			model.Health{Checked: true, Finding: "has the annotation cluster.x-k8s.io/remediate-machine"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, []model.Health{tc.want}, CheckHealth([]HealthCheck{healthCheck(t, tc.spec)}, []Target{tc.target}, now))
		})
	}
}

func TestWithoutAMachineHealthCheckNoMachineIsChecked(t *testing.T) {
	assert.Equal(t, []model.Health{{}}, CheckHealth(nil, []Target{withoutNode(time.Hour)}, now))
}

func TestWhenRemediationIsBlocked(t *testing.T) {
	atMost := func(limit string, others, unhealthyOthers int) HealthCheck {
		check := healthCheck(t, notReadyFor5Minutes+"remediation: {triggerIf: {unhealthyLessThanOrEqualTo: "+limit+"}}")
		check.Others, check.UnhealthyOthers = others, unhealthyOthers
		return check
	}
	// One of two machines is unhealthy.
	for name, tc := range map[string]struct {
		checks  []HealthCheck
		blocked bool
	}{
		"not at the limit":                         {[]HealthCheck{atMost("50%", 0, 0)}, false},
		"above the limit":                          {[]HealthCheck{atMost("40%", 0, 0)}, true},
		"not with healthy machines elsewhere":      {[]HealthCheck{atMost("40%", 1, 0)}, false},
		"with unhealthy machines elsewhere":        {[]HealthCheck{atMost("1", 1, 1)}, true},
		"not if an earlier check allows it":        {[]HealthCheck{atMost("1", 0, 0), atMost("0", 0, 0)}, false},
		"not if a later check allows it":           {[]HealthCheck{atMost("0", 0, 0), atMost("1", 0, 0)}, false},
		"if the check that allows it finds it fit": {[]HealthCheck{atMost("0", 0, 0), healthCheck(t, "")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			healths := CheckHealth(tc.checks, []Target{withReady("False", time.Hour), withReady("True", time.Hour)}, now)
			assert.NotEmpty(t, healths[0].Finding)
			assert.Equal(t, tc.blocked, healths[0].Blocked != "")
			assert.Equal(t, model.Health{Checked: true}, healths[1])
		})
	}
}

func TestOnlyValidChecksOfTheClusterCountAndTheySeeOtherGroups(t *testing.T) {
	f := newFixture(t)
	f.ensure(nil, desired())
	f.Create(healthCheckObject(t, "valid", ""), healthCheckObject(t, "invalid", "checks: {nodeStartupTimeoutSeconds: 1}"), healthCheckObject(t, "foreign", "clusterName: other"))
	for name, cluster := range map[string]string{"healthy": "demo", "unhealthy": "demo", "foreign": "other"} {
		m := &clusterv1.Machine{ObjectMeta: scopetest.Meta(name)}
		m.Labels = map[string]string{clusterv1.ClusterNameLabel: cluster, KindLabel: model.KindAzureMachinePool, NameLabel: "workers"}
		if name != "healthy" {
			m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse}}
		}
		f.Create(m)
	}
	checks, err := f.machines.HealthChecks(t.Context())
	require.NoError(t, err)
	require.Len(t, checks, 1)
	assert.Equal(t, "valid", checks[0].Name)
	assert.Equal(t, [2]int{2, 1}, [2]int{checks[0].Others, checks[0].UnhealthyOthers})
}

func TestAPausedCheckRemediatesNothingAndKeepsTheDefaultRepairOff(t *testing.T) {
	f := newFixture(t)
	paused := healthCheckObject(t, "paused", notReadyFor5Minutes)
	paused.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	f.Create(paused)
	checks, err := f.machines.HealthChecks(t.Context())
	require.NoError(t, err)

	healths := CheckHealth(checks, []Target{withReady("False", time.Hour), withoutNode(time.Hour), annotated(withoutNode(0), clusterv1.RemediateMachineAnnotation)}, now)
	assert.Equal(t, []model.Health{{Checked: true}, {Checked: true}}, healths[:2])
	assert.NotEmpty(t, healths[2].Blocked)
}
