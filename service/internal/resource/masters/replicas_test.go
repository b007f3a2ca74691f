package masters

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

func TestFiveMastersAreMadeOneAtATime(t *testing.T) {
	hadMachine := func(i int) func(*input) { return func(in *input) { in.seen.masters[i].machine = &machine.Machine{} } }
	for name, c := range map[string]struct {
		in  *input
		due []int
	}{
		"from one":                               {cluster("h----", 5, "1.33.2"), []int{1}},
		"from three":                             {cluster("hhh--", 5, "1.33.2"), []int{3}},
		"the fifth waits for the fourth":         {cluster("hhhj-", 5, "1.33.2"), nil},
		"none while a member is down":            {with(cluster("hhh--", 5, "1.33.2"), silentFor(1, time.Minute)), nil},
		"three are upgraded before they grow":    {cluster("hhh--", 5, "1.34.0"), nil},
		"four become five before the roll":       {cluster("hhhh-", 5, "1.34.0"), []int{4}},
		"two that were lost come back before it": {with(cluster("h-hh-", 5, "1.34.0"), wereFive), []int{1}},
		"also if they are the last two":          {with(cluster("hhh--", 5, "1.34.0"), hadMachine(3)), []int{3}},
		"a lost one gets its name again":         {with(cluster("h-h--", 3, "1.33.2"), hadMachine(3)), []int{3}},
		"none after a rollout has left a gap":    {cluster("hh-h-", 3, "1.33.2"), nil},
		"two that have disks come back together": {cluster("hdhdh", 5, "1.33.2"), []int{1, 3}},
		"three have no more":                     {cluster("hhh--", 3, "1.33.2"), nil},
	} {
		var due []int
		for _, m := range c.in.due() {
			due = append(due, m.Index)
		}
		assert.Equal(t, c.due, due, name)
	}
}

func wereFive(in *input) { in.record.Members = 5 }

func inZones(zones ...string) func(*input) {
	return func(in *input) {
		for i, zone := range zones {
			in.seen.masters[i].zones = []string{zone}
		}
	}
}

func TestMastersNeedRoomToGrow(t *testing.T) {
	small := func(in *input) { in.cluster.Network.ControlPlane.Range = netip.MustParsePrefix("10.0.0.0/29") }
	assert.NoError(t, with(cluster("hhh--", 3, "1.33.2"), small).refusal())
	assert.ErrorContains(t, with(cluster("hhh--", 5, "1.33.2"), small).refusal(), "no room for 5 masters, which need a /28")
}

func TestWhichMasterIsRemovedNext(t *testing.T) {
	for name, c := range map[string]struct {
		in   *input
		next string
	}{
		"none at the wanted number":              {cluster("hh-h-", 3, "1.33.2"), ""},
		"none while one is missing":              {with(cluster("hh---", 3, "1.33.2"), wereFive), ""},
		"the last":                               {cluster("hhh--", 1, "1.33.2"), "demo-master-2"},
		"one of the fullest zone":                {with(cluster("hhhh-", 3, "1.33.2"), inZones("1", "2", "2", "3")), "demo-master-2"},
		"an outdated one":                        {cluster("NhN--", 1, "1.34.0"), "demo-master-1"},
		"before that, a deleted one":             {with(cluster("NhN--", 1, "1.34.0"), deleted(0)), "demo-master-0"},
		"before that, an unhealthy one":          {with(cluster("hjh--", 1, "1.33.2"), deleted(0)), "demo-master-1"},
		"lost members that etcd still counts on": {with(cluster("hhh--", 3, "1.33.2"), wereFive), "demo-master-3"},
		"no successor":                           {with(cluster("hN---", 1, "1.34.0"), surging(1, 0)), ""},
	} {
		var next string
		if c.in.shrinking() {
			next = c.in.nextToRemove().name()
		}
		assert.Equal(t, c.next, next, name)
	}
}

func TestANewDiskGoesToItsPredecessorsZoneOrTheEmptiest(t *testing.T) {
	zones := []string{"1", "2", "3"}
	in := with(cluster("hh---", 3, "1.33.2"), inZones("3", "1"))
	assert.Equal(t, "2", in.zoneFor(in.seen.masters[2], zones))
	assert.Equal(t, "3", with(in, surging(2, 0)).zoneFor(in.seen.masters[2], zones))
	assert.Empty(t, in.zoneFor(in.seen.masters[2], nil))
}

func TestMembersAreRecordedOnlyBeyondThree(t *testing.T) {
	assert.Zero(t, cluster("hhhj-", 5, "1.33.2").observedMembers(), "the record of a smaller cluster stays as it is")
	in := cluster("hhhhh", 5, "1.33.2")
	in.record.Members = in.observedMembers()
	in.seen = cluster("hhhh-", 5, "1.33.2").seen
	assert.Equal(t, 5, in.observedMembers())
	in.record.Migration = &state.EtcdMigration{}
	assert.Zero(t, in.observedMembers())
}
