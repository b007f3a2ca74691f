package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// result is why an object is not Ready. It is zero for one that is.
type result struct {
	stalled bool
	reason  reason.Reason
	message string
	// dependency is the object that this one only waits for, or whose problem it repeats.
	dependency scope.DependencyError
}

// resultOf reads how a reconcile ended. obj is nil once it is gone.
func resultOf(obj client.Object, requeue reconcile.Result, failure error, outcome chain.Outcome) result {
	switch {
	case failure != nil:
		return result{stalled: true, reason: reason.Error, message: failure.Error()}
	case obj == nil || requeue.IsZero(): // A controller comes back to every object that is its own.
		return result{}
	}
	r := readiness(obj)
	if r != (result{}) {
		r.dependency, _ = errors.AsType[scope.DependencyError](outcome)
	}
	return r
}

func readiness(obj client.Object) result {
	conditions := scope.ConditionsOf(obj).GetConditions()
	ready := meta.FindStatusCondition(conditions, chain.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || meta.IsStatusConditionTrue(conditions, chain.ConditionPaused) {
		return result{}
	}
	return result{stalled: meta.IsStatusConditionTrue(conditions, chain.ConditionStalled), reason: reason.Reason(ready.Reason), message: ready.Message}
}

// checkInstallation refuses a plan that took the objects' own resources for someone else's.
func (p *Planner) checkInstallation() error {
	for _, key := range sorted(p.affected) {
		live := p.memory.Original(key)
		// If the daemon finds the name in use as well, they are someone else's.
		if live == nil || readiness(live).reason == reason.NameInUse {
			continue
		}
		placement, _ := model.PlacementOf(live)
		for _, owner := range p.azure.Owners(ptr.Deref(placement, model.Placement{}).Group()) {
			if ownerName(owner) == key.String() && owner.Installation != p.plan.Installation {
				return microerror.Mask(fmt.Errorf("the %s was built by the installation %q, not %q: give the daemon's own --service.installation",
					key, owner.Installation, p.plan.Installation))
			}
		}
	}
	return nil
}

// checkReads refuses a plan that stopped for want of a read. That says nothing of what the daemon would meet.
func (p *Planner) checkReads() error {
	for _, key := range p.causes() {
		if v := p.results[key]; slices.Contains(failedReads, v.reason) {
			return cannotPlan(key, v.message)
		}
	}
	return nil
}

var failedReads = []reason.Reason{reason.Error, reason.AuthorizationFailed, reason.InvalidCredentials}

func cannotPlan(key memory.Key, why string) error {
	return microerror.Mask(fmt.Errorf("cannot plan the %s: %s", key, why))
}

// causes returns the objects that are not Ready, less those that only depend on another of them.
func (p *Planner) causes() []memory.Key {
	unready := slices.DeleteFunc(sorted(p.results), func(key memory.Key) bool { return p.results[key] == result{} })
	names := sets.New[string]()
	for _, key := range unready {
		names.Insert(key.String())
	}
	causes := slices.DeleteFunc(slices.Clone(unready), func(key memory.Key) bool {
		dependency := p.results[key].dependency
		return names.Has(objectName(dependency.Kind, key.Namespace, dependency.Name))
	})
	if len(causes) == 0 {
		return unready // They wait for each other.
	}
	return causes
}

func (p *Planner) reportResults() {
	for _, key := range p.causes() {
		v := p.results[key]
		if remark := p.remark(key, v.reason, "%s", p.azure.Reveal(v.message)); v.stalled {
			p.plan.Problems = append(p.plan.Problems, remark)
		} else {
			p.plan.Waits = append(p.plan.Waits, remark)
		}
	}
}
