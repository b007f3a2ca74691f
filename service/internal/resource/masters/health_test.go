package masters

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// silentFor has a master that had joined stop reporting.
func silentFor(i int, d time.Duration) func(*input) {
	return func(in *input) {
		m := &in.seen.masters[i]
		m.node.Unreachable, m.node.Ready = true, false
		m.node.Conditions = []workload.Condition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Since: noon.Add(-d)}}
		in.record.Unreachable = &state.UnreachableMaster{VMID: m.vmID, Since: metav1.NewTime(noon.Add(-d))}
	}
}

func annotated(i int, key string) func(*input) {
	return func(in *input) { model.Annotate(in.seen.masters[i].machine, key, "true") }
}

func apiDown(in *input) {
	in.seen.unreachable, in.seen.masters[0].node = errors.New("no answer"), workload.Node{}
}

// unknownFor returns a check that selects all machines.
func unknownFor(t *testing.T, d time.Duration, triggerRange string) []machine.HealthCheck {
	obj := &clusterv1.MachineHealthCheck{}
	obj.Spec.Remediation.TriggerIf.UnhealthyInRange = triggerRange
	obj.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(d.Seconds()))},
	}
	check, err := model.NewHealthCheck(obj)
	require.NoError(t, err)
	return []machine.HealthCheck{{HealthCheck: check}}
}

func TestWhichMasterIsRepaired(t *testing.T) {
	const minute, remediate = time.Minute, clusterv1.RemediateMachineAnnotation
	type changes = []func(*input)
	quick, slow := unknownFor(t, 2*minute, ""), unknownFor(t, time.Hour, "")
	neverJoined := func(in *input) { in.seen.masters[0].machine.Status.NodeRef.Name = "" }
	for name, c := range map[string]struct {
		masters string
		changes changes
		checks  []machine.HealthCheck
		want    string
	}{
		"not before 15 minutes":                  {"hhh", changes{silentFor(1, 14*minute)}, nil, ""},
		"after 15 minutes":                       {"hhh", changes{silentFor(1, 15*minute)}, nil, "demo-master-1"},
		"not if it is exempt":                    {"hhh", changes{silentFor(1, time.Hour), annotated(1, clusterv1.MachineSkipRemediationAnnotation)}, nil, ""},
		"sooner by a check":                      {"hhh", changes{silentFor(1, 3*minute)}, quick, "demo-master-1"},
		"later by a check":                       {"hhh", changes{silentFor(1, 30*minute)}, slow, ""},
		"not outside the check's triggerIf":      {"hhh", changes{silentFor(1, time.Hour)}, unknownFor(t, minute, "[2-3]"), ""},
		"never with two unreachable":             {"hhh", changes{silentFor(0, time.Hour), silentFor(1, time.Hour)}, quick, ""},
		"on request":                             {"hhh", changes{annotated(2, remediate)}, quick, "demo-master-2"},
		"not on request while another is silent": {"hhh", changes{annotated(2, remediate), silentFor(0, minute)}, quick, ""},
		"not on request while another has no VM": {"dhh", changes{annotated(2, remediate)}, quick, ""},
		"the only one, whose API is down":        {"h--", changes{silentFor(0, 3*minute), apiDown}, quick, "demo-master-0"},
		"but a new VM has its time to start":     {"h--", changes{silentFor(0, 3*minute), apiDown, neverJoined}, quick, ""},
		"and no more":                            {"h--", changes{silentFor(0, 11*minute), apiDown, neverJoined}, quick, "demo-master-0"},
	} {
		in := with(with(cluster(c.masters, 3, "1.33.2"), machines), c.changes...)
		in.checkHealth(c.checks)
		var got string
		if m, why := in.nextToRepair(); why != "" {
			got = m.name()
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestIdleMastersAreReconciledWhenARolloutOrATimeoutIsDue(t *testing.T) {
	in := with(cluster("hhh", 3, "1.33.2"), rolloutAgo(time.Hour))
	assert.NoError(t, in.nextCheck())
	assert.Equal(t, chain.WakeAfter(time.Hour), with(in, rolloutAgo(-time.Hour)).nextCheck())
	in.seen.masters[1].health.Recheck = time.Minute
	assert.Equal(t, chain.WakeAfter(time.Minute), in.nextCheck())
}
