package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const reasonError = "Error"

// result is why an object is not Ready. It is zero for one that is.
type result struct {
	stalled         bool
	reason, message string
}

// resultOf reads how a reconcile ended. obj is nil once it is gone.
func resultOf(obj client.Object, requeue reconcile.Result, failure error) result {
	switch {
	case failure != nil:
		return result{stalled: true, reason: reasonError, message: failure.Error()}
	case obj == nil || requeue.IsZero(): // A controller comes back to every object that is its own.
		return result{}
	}
	return readiness(obj)
}

func readiness(obj client.Object) result {
	conditions := scope.ConditionsOf(obj).GetConditions()
	ready := meta.FindStatusCondition(conditions, chain.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || meta.IsStatusConditionTrue(conditions, chain.ConditionPaused) {
		return result{}
	}
	return result{meta.IsStatusConditionTrue(conditions, chain.ConditionStalled), ready.Reason, ready.Message}
}

// checkInstallation refuses a plan that took the objects' own resources for someone else's.
func (p *Planner) checkInstallation() error {
	for _, key := range sorted(p.affected) {
		live := p.memory.Original(key)
		// If the daemon finds the name in use as well, they are someone else's.
		if live == nil || readiness(live).reason == "NameInUse" {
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
		if v := p.results[key]; slices.Contains([]string{reasonError, "AuthorizationFailed", "InvalidCredentials"}, v.reason) {
			return microerror.Mask(fmt.Errorf("cannot plan the %s: %s", key, v.message))
		}
	}
	return nil
}

// causes returns the objects that are not Ready, less those that only pass another's trouble on.
func (p *Planner) causes() []memory.Key {
	troubled := slices.DeleteFunc(sorted(p.results), func(key memory.Key) bool { return p.results[key] == result{} })
	causes := slices.DeleteFunc(slices.Clone(troubled), func(key memory.Key) bool {
		return slices.ContainsFunc(troubled, func(other memory.Key) bool { return p.echoes(key, other) })
	})
	if len(causes) == 0 {
		return troubled // They wait for each other.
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

// echoes reports whether an object repeats what another says, or waits for it.
func (p *Planner) echoes(key, other memory.Key) bool {
	if key == other || key.Namespace != other.Namespace {
		return false
	}
	v, name := p.results[key], other.Kind+" "+other.Name
	if v.stalled {
		return strings.HasSuffix(v.message, name+": "+p.results[other].message)
	}
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `($|[ :,])`).MatchString(v.message)
}
