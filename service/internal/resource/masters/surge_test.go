package masters

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// surging has a successor asked for, some time ago, in the place of the first master.
func surging(successor int, ago time.Duration) func(*input) {
	return func(in *input) {
		in.spec.Surge = true
		in.record.Replacement = &state.Replacement{VMID: "vm0", Surge: &state.Surge{Index: successor, Since: metav1.NewTime(noon.Add(-ago))}}
	}
}

func removing(i int) func(*input) {
	return func(in *input) { in.record.Removal = &state.Removal{Index: i} }
}

func TestWhichMastersGetAVMAroundASuccessor(t *testing.T) {
	for name, c := range map[string]struct {
		in  *input
		due []int
	}{
		"the successor":                                   {with(cluster("h---", 1, "1.34.0"), surging(1, 0)), []int{1}},
		"not before the cluster is prepared":              {with(cluster("h---", 1, "1.34.0"), replacing(state.Replacement{VMID: "vm0", Surge: &state.Surge{Index: 1}})), nil},
		"growth waits for it":                             {with(cluster("hN--", 3, "1.34.0"), surging(1, 0)), nil},
		"and for a removal":                               {with(cluster("hN--", 3, "1.34.0"), removing(0)), nil},
		"one that is being removed does not come back":    {with(cluster("dN--", 1, "1.34.0"), removing(0)), nil},
		"unless it is one of two, and etcd has no quorum": {with(cluster("dN--", 1, "1.34.0"), removing(0), apiDown), []int{0}},
		"which it never is among four":                    {with(cluster("dhhN", 3, "1.34.0"), removing(0), apiDown), nil},
	} {
		var due []int
		for _, m := range c.in.due() {
			due = append(due, m.Index)
		}
		assert.Equal(t, c.due, due, name)
	}
}

func TestWhenASuccessorIsGivenUp(t *testing.T) {
	const lost, changed = "a master was lost meanwhile", "the spec has changed"
	noSurge := func(in *input) { in.spec.Surge = false }
	for name, c := range map[string]struct {
		in  *input
		why string
	}{
		"not while it is wanted":            {with(cluster("hN", 1, "1.34.0"), surging(1, 0)), ""},
		"the old version is set again":      {with(cluster("hN", 1, "1.33.2"), surging(1, 0)), changed},
		"it is outdated itself":             {with(cluster("hN", 1, "1.34.1"), surging(1, 0)), changed},
		"the user asks for no surge":        {with(cluster("h-", 1, "1.34.0"), surging(1, 0), noSurge), changed},
		"but not once it is healthy":        {with(cluster("hN", 1, "1.34.0"), surging(1, 0), noSurge), ""},
		"its predecessor has lost its VM":   {with(cluster("dN", 1, "1.34.0"), surging(1, 0)), lost},
		"the three would be two afterwards": {with(cluster("hh-N", 3, "1.34.0"), surging(3, 0)), lost},
	} {
		assert.Equal(t, c.why, c.in.whyNoSuccessor(c.in.seen.masters[c.in.surge().Index]), name)
	}
	assert.NoError(t, with(cluster("hN", 1, "1.33.2"), surging(1, 0)).refusal(), "a successor's version keeps nobody from going back")
}

func TestASuccessorIsNotRepaired(t *testing.T) {
	_, why := with(cluster("hj", 1, "1.33.2"), silentFor(1, time.Hour), surging(1, time.Hour)).nextToRepair()
	assert.Empty(t, why)
}

func TestAFailedSuccessorIsTriedLessOftenUnlessTheSpecChanges(t *testing.T) {
	for count, want := range map[int]time.Duration{1: 50 * time.Minute, 3: 230 * time.Minute, 99: lastSurgeRetry - 10*time.Minute} {
		in := cluster("h-", 1, "1.34.0")
		in.record.FailedSurge = &state.FailedSurge{Hash: in.spec.Hash(), Count: count, At: metav1.NewTime(noon.Add(-10 * time.Minute))}
		assert.Equal(t, want, chain.OutcomeOf(in.awaitSurgeRetry()).Delay)
		in.spec.Size = "Standard_D8s_v5"
		assert.NoError(t, in.awaitSurgeRetry())
	}
}

func TestALoneMemberGetsEtcdsPatchReleaseFromAFirstSuccessor(t *testing.T) {
	lone := func(masters, runs, imageTag string) *input {
		in := cluster(masters, 1, "1.34.0")
		in.record.Etcd.Minor, in.etcdImageTag, in.seen.masters[0].vm.Tags[model.EtcdTag] = 5, imageTag, runs
		return in
	}
	for want, in := range map[string]*input{"3.5.26-0": lone("h-", "3.5", ""), "v3.5.26": lone("h-", "v3.5.21", "v3.6.5"), "": lone("h-", "3.5.27-0", "")} {
		assert.Equal(t, want, in.interimEtcd(in.seen.masters[0]))
	}
	three := lone("hhh", "3.5", "")
	assert.Empty(t, three.interimEtcd(three.seen.masters[0]), "they are patched in place")

	interim := lone("N-", "3.5.26-0", "")
	assert.Equal(t, "its etcd changes from 3.5.26-0 to 3.6", interim.whyOutdated(interim.seen.masters[0]))
	assert.Empty(t, interim.interimEtcd(interim.seen.masters[0]))
}
