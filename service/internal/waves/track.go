// Package waves carries out RolloutPolicies. Masters and groups Track their changes, and ask the Gate before they
// replace a machine. Their Cluster has a Summary of those changes, from which Decide admits clusters in the policy's status.
package waves

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Observation is how masters or a group of workers compare with their spec.
type Observation struct {
	Masters bool
	Spec    model.Machine
	// RestartAt and Set are the parts of the spec that make machines outdated and are not in its hash.
	RestartAt time.Time
	Set       model.ID
	// Values are the digests of the spec's settings.
	Values []string
	// Machines counts those that exist, and Differences holds those of each.
	Machines    int
	Differences []model.Difference
	// Missing says that machines are yet to be made, so that no change is done although none lacks it.
	Missing bool
	// Exempt says that the machines are being created for the first time, or that the user decides when they are replaced.
	Exempt bool
}

// Track returns the record that follows last. It admits no change.
func Track(last state.Rollout, o Observation, now time.Time) state.Rollout {
	next := state.Rollout{Done: slices.Clone(last.Done), Version: o.oldestVersion()}
	for _, d := range o.Differences {
		if find(next.Pending, d.Setting) != nil {
			continue
		}
		change := follow(find(last.Pending, d.Setting), state.Change{Difference: d, Masters: o.Masters, At: now})
		if done := find(next.Done, d.Setting); done != nil && done.From == d.To {
			// What is taken back is no longer a reason to admit other clusters, and asking for it again is no revert.
			change.Revert, next.Done = true, without(next.Done, d.Setting)
		}
		next.Pending = append(next.Pending, change)
	}
	// With another spec, a change that no machine lacks may have been withdrawn.
	if last.Spec == o.digest() {
		finish(&next, last.Pending, o, now)
	}
	if o.Machines == 0 && o.Missing {
		next.Version, next.Values = last.Version, last.Values
	}
	if len(next.Pending) > 0 {
		next.Spec, next.Exempt = o.digest(), o.Exempt
	} else if o.Machines > 0 {
		next.Values = o.Values
	}
	for i := range next.Pending {
		next.Pending[i].Admitted = next.Pending[i].Admitted && !o.Exempt // A group that is resumed needs a new admission.
	}
	return next
}

// finish records the changes that were pending, and that no machine lacks any more.
func finish(next *state.Rollout, pending []state.Change, o Observation, now time.Time) {
	for _, c := range pending {
		switch {
		case find(next.Pending, c.Setting) != nil:
		case o.Missing:
			next.Pending = append(next.Pending, c)
		case o.Machines > 0 && !c.Revert:
			next.Done = append(without(next.Done, c.Setting), state.Change{Difference: c.Difference, Masters: c.Masters, At: now})
		}
	}
}

// follow returns the change as it relates to the one of the same setting that was pending, if any was.
func follow(pending *state.Change, change state.Change) state.Change {
	switch {
	case pending == nil:
	case pending.To == change.To:
		return *pending
	case pending.Revert:
		change.From = pending.To
	case pending.From == change.To:
		change.From, change.Revert = pending.To, true
	default:
		change.From = pending.From
	}
	if change.Setting == model.VersionSetting && newer(change.From, change.To) {
		change.Revert = true // The upgrade may be older than the policy.
	}
	return change
}

func (o Observation) digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, o.Spec.Hash(), o.RestartAt.Unix(), o.Set.Key())))
}

func (o Observation) oldestVersion() string {
	if o.Machines == 0 {
		return ""
	}
	oldest := o.Spec.Version.String()
	for _, d := range o.Differences {
		if d.Setting == model.VersionSetting && newer(oldest, d.From) {
			oldest = d.From
		}
	}
	return oldest
}

func find(changes []state.Change, setting string) *state.Change {
	if i := slices.IndexFunc(changes, func(c state.Change) bool { return c.Setting == setting }); i >= 0 {
		return &changes[i]
	}
	return nil
}

func without(changes []state.Change, setting string) []state.Change {
	return slices.DeleteFunc(changes, func(c state.Change) bool { return c.Setting == setting })
}

// newer compares two versions, of which an empty one is the oldest.
func newer(a, b string) bool {
	if a == b {
		return false
	}
	first, _ := model.ParseVersion(a)
	second, _ := model.ParseVersion(b)
	return first.Compare(second) > 0
}

func newest(a, b string) string {
	if newer(b, a) {
		return b
	}
	return a
}
