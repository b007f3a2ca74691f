package waves

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Each step is the size that the spec asks for, a colon, and the size of each machine.
func TestWhatIsPendingAndDoneFollowsTheMachines(t *testing.T) {
	for name, test := range map[string]struct{ steps, want string }{
		"at rest":                            {"a:aa", ""},
		"a change":                           {"b:aa b:ab", "pending a>b"},
		"it is done":                         {"b:aa b:bb", "done a>b"},
		"not while its machine is missing":   {"b:a b:", "pending a>b"},
		"but once that is there":             {"b:a b: b:b", "done a>b"},
		"one that is withdrawn is not done":  {"b:aa b:bb c:bb b:bb", "done a>b"},
		"a correction starts from the first": {"b:aa b:ba c:ba", "pending a>c"},
		"a revert half-way":                  {"b:aa b:ab a:ab", "revert b>a"},
		"a revert afterwards":                {"b:aa b:bb a:bb", "revert b>a"},
		"it leaves nothing done":             {"b:aa b:bb a:bb a:aa", ""},
		"so the same change waits again":     {"b:aa b:bb a:bb a:aa b:aa", "pending a>b"},
		"also during the revert":             {"b:aa b:bb a:bb a:ab b:ab", "pending a>b"},
		"going back further is a change":     {"b:aa b:bb c:bb c:cc a:cc", "pending c>a done b>c"},
	} {
		t.Run(name, func(t *testing.T) {
			var record state.Rollout
			for step := range strings.FieldsSeq(test.steps) {
				wanted, machines, _ := strings.Cut(step, ":")
				o := Observation{Spec: model.Machine{Size: wanted}, Machines: len(machines), Missing: machines == ""}
				for size := range strings.SplitSeq(machines, "") {
					if size != wanted {
						o.Differences = append(o.Differences, model.Difference{Setting: "vmSize", From: size, To: wanted})
					}
				}
				record = Track(record, o, now)
				assert.Equal(t, record, Track(record, o, now.AddDate(0, 0, 1)), "a second reconcile changes nothing")
			}
			var got []string
			for _, c := range record.Pending {
				got = append(got, fmt.Sprintf("%s %s>%s", map[bool]string{false: "pending", true: "revert"}[c.Revert], c.From, c.To))
			}
			for _, c := range record.Done {
				got = append(got, fmt.Sprintf("done %s>%s", c.From, c.To))
			}
			assert.Equal(t, test.want, strings.Join(got, " "))
		})
	}
}

func TestAnOlderVersionIsARevertEvenIfThePolicyDidNotSeeTheUpgrade(t *testing.T) {
	from, to := model.Version{Minor: 36, Patch: 3}, model.Version{Minor: 36, Patch: 1}
	record := Track(state.Rollout{}, Observation{Spec: model.Machine{Version: to}, Machines: 1, Differences: []model.Difference{model.VersionDifference(from, to)}}, now)
	assert.True(t, record.Pending[0].Revert)
}

func TestARestartThatIsWithdrawnIsNotDone(t *testing.T) {
	asked := Observation{Machines: 1, RestartAt: now, Differences: []model.Difference{model.RestartDifference(yesterday, now)}}
	record := Track(state.Rollout{}, asked, now)
	assert.Empty(t, Track(record, Observation{Machines: 1}, now).Done)
	assert.Len(t, Track(record, Observation{Machines: 1, RestartAt: now}, now).Done, 1)
}

func TestValuesCountOnceMachinesHaveThem(t *testing.T) {
	record := Track(state.Rollout{}, Observation{Machines: 1, Values: []string{"a"}}, now)
	record = Track(record, Observation{Missing: true, Values: []string{"b"}}, now)
	assert.Equal(t, []string{"a"}, record.Values, "the cluster hibernates")
	assert.Equal(t, []string{"b"}, Track(record, Observation{Machines: 1, Values: []string{"b"}}, now).Values)
}

func TestAGroupThatIsPausedLosesItsAdmission(t *testing.T) {
	resize := change("vmSize", "a", "b", now)
	resize.Admitted = true
	paused := Observation{Machines: 1, Differences: []model.Difference{resize.Difference}, Exempt: true}
	assert.True(t, Track(state.Rollout{Pending: []state.Change{resize}}, paused, now).Pending[0].Waits())
}
