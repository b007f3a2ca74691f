package rollout

import (
	"context"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// askPolicy finds out whether a RolloutPolicy holds the group's changes.
func (r *run) askPolicy(ctx context.Context, nodesKnown bool) (err error) {
	if r.Partial {
		return nil // No outdated machine is replaced anyway.
	}
	asked, limited := r.group.Asked.Lookup()
	if !limited {
		asked = r.Spec.Machine
	}
	firstCreation := nodesKnown && len(r.Workers) > 0 && !slices.ContainsFunc(r.Workers, joined)
	o := waves.Observation{
		Spec: asked, RestartAt: r.Spec.After, Set: r.Set, Values: r.Spec.Revisions.Values(asked),
		Machines: len(r.Workers), Missing: len(r.Workers) == 0 && r.Spec.Replicas > 0,
		Exempt: r.Spec.Paused || r.Spec.OnDelete || firstCreation,
	}
	byHash := map[string]bool{}
	for _, w := range r.Workers {
		if !byHash[w.Hash] {
			byHash[w.Hash], o.Differences = true, append(o.Differences, r.Spec.Revisions.Differences(w.Hash, asked)...)
		}
		o.Differences = append(o.Differences, r.beyondHash(w)...)
	}
	r.hold, err = waves.Gate(ctx, r.deps, r.group, o)
	r.Unadmitted = r.hold.Held() || (limited && !firstCreation)
	return err
}

// beyondHash returns what makes a machine outdated whatever its hash.
func (s Input) beyondHash(w scope.Worker) (all []model.Difference) {
	if s.Set != "" && !w.Set.Equal(s.Set) {
		layout := func(set model.ID) string { return strings.TrimPrefix(strings.ToLower(set.Name()), s.Spec.Name) }
		all = append(all, model.Difference{Setting: "failureDomains", From: layout(w.Set), To: layout(s.Set)})
	}
	if s.dueForRestart(w) {
		all = append(all, model.RestartDifference(w.Created, s.Spec.After))
	}
	return all
}

// awaitsAdmission is false for a machine that a rotation replaces, since the authorities may be about to expire.
func (s Input) awaitsAdmission(w scope.Worker) bool {
	return s.Unadmitted && !s.Spec.Revisions.Rotates(w.Hash, s.Spec.Machine)
}
