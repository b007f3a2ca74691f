package waves

import (
	"context"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Hold names the policy that keeps outdated machines from being replaced. It is zero if none does.
type Hold struct{ Policy, Wave string }

// Held reports whether a policy does.
func (h Hold) Held() bool { return h != Hold{} }

// Wait completes a sentence about what is held. It leaves the cause to the policy, or each step of a rollout would write every waiting object.
func (h Hold) Wait(what string) chain.Outcome {
	return chain.Pending(reason.WaitingForWave, "%s once the wave %s admits the cluster: `kubectl describe rolloutpolicy %s` says what it waits for", what, h.Wave, h.Policy).UntilWoken()
}

// Gate records the changes that masters or a group lack, and says whether they must wait. Without a policy it writes nothing.
func Gate(ctx context.Context, deps *scope.Deps, p scope.Placed, o Observation) (Hold, error) {
	g := gate{cluster: p.Common().ClusterKey(), last: p.Common().Record().Rollout, observed: o, now: deps.Clock.Now().UTC().Truncate(time.Second)}
	if deps.DryRun { // A plan shows what follows the admission.
		for _, change := range g.waiting() {
			if deps.OnChange != nil {
				deps.OnChange(g.cluster, change)
			}
		}
		return Hold{}, nil
	}
	next, hold, err := g.judge(ctx, deps.Client)
	// The cache may lack a policy or a label that came with the change, or have an admission that has ended.
	if err == nil && !hold.Held() && len(g.waiting()) > 0 {
		next, hold, err = g.confirm(ctx, deps, p.Common().Object.GetUID(), next != nil)
	}
	if err != nil || (next == nil && g.last == nil) {
		return hold, err
	}
	return hold, deps.Save(ctx, p, func(r *state.Record) { r.Rollout = next })
}

type gate struct {
	cluster  client.ObjectKey
	last     *state.Rollout
	observed Observation
	now      time.Time
}

func (g gate) track() state.Rollout {
	return Track(ptr.Deref(g.last, state.Rollout{}), g.observed, g.now)
}

// waiting returns the changes that need an admission.
func (g gate) waiting() []state.Change {
	if len(g.observed.Differences) == 0 || g.observed.Exempt {
		return nil
	}
	return slices.DeleteFunc(g.track().Pending, func(c state.Change) bool { return !c.Waits() })
}

// noWaveFor is how long the API server's word is taken that a spec is in no wave. A later policy comes through the cache.
const noWaveFor = 10 * time.Minute

// confirm is judge on the API server. For an object that is in no wave, it asks once for each spec.
func (g gate) confirm(ctx context.Context, deps *scope.Deps, object types.UID, inWave bool) (*state.Rollout, Hold, error) {
	if inWave || g.last != nil || deps.InNoWave == nil {
		return g.judge(ctx, deps.Live)
	}
	if spec, _ := deps.InNoWave.Get(object); spec == g.observed.digest() {
		return nil, Hold{}, nil
	}
	next, hold, err := g.judge(ctx, deps.Live)
	if err == nil && next == nil {
		deps.InNoWave.Set(object, g.observed.digest(), noWaveFor)
	}
	return next, hold, err
}

// judge returns the next record, which is nil for a cluster that is in no wave.
func (g gate) judge(ctx context.Context, reader client.Reader) (*state.Rollout, Hold, error) {
	policies, err := Policies(ctx, reader)
	if len(policies) == 0 {
		return nil, Hold{}, err
	}
	var cluster clusterv1.Cluster
	if err := reader.Get(ctx, g.cluster, &cluster); err != nil {
		return nil, Hold{}, microerror.Mask(err)
	}
	policy, wave := model.PolicyOf(&cluster, policies)
	if policy == nil {
		return nil, Hold{}, nil
	}
	next := g.track()
	if summary, _ := SummaryOf(&cluster); summary.Creating && len(next.Pending) > 0 {
		next.Exempt = true
	}
	if next.Exempt || !slices.ContainsFunc(next.Pending, state.Change.Waits) {
		return &next, Hold{}, nil
	}
	if admitted, found := admissionsIn(policy.Status.Waves)[g.cluster]; !found || !covers(admitted, next.Pending) {
		return &next, Hold{policy.Name, wave}, nil
	}
	for i := range next.Pending {
		next.Pending[i].Admitted = !next.Pending[i].Revert
	}
	return &next, Hold{}, nil
}

// Policies returns all RolloutPolicies, which must not be changed.
func Policies(ctx context.Context, reader client.Reader) ([]v1alpha1.RolloutPolicy, error) {
	var policies v1alpha1.RolloutPolicyList
	err := reader.List(ctx, &policies, client.UnsafeDisableDeepCopy)
	return policies.Items, microerror.Mask(err)
}
