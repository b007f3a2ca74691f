package ipam

import (
	"context"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// maxRounds bounds the steps of one acquisition. Without a collision it takes one.
const maxRounds = 20

// request asks for one range.
type request struct {
	// by is the object on whose spec the request rests.
	by    client.Object
	draft claim
	// choose completes the draft, given the other claims of its scope.
	choose func(others scopeClaims) (claim, error)
	// built says that Azure has the range already, so no conflicting claim can deny it.
	built bool
}

// acquire returns the confirmed claim of the draft's name, making it if need be.
//
// A claim is created tentative, and confirmed only after a view of the scope, as the API server had it at one moment,
// that holds it and no conflicting claim. Of two that conflict, the later one's view holds the earlier, so at
// most one is confirmed. Deleting and confirming both depend on the resource
// version, so a claim cannot meet both fates.
func (m *IPAM) acquire(ctx context.Context, r request) (claim, error) {
	scope := r.draft.Spec.Scope
	// The cache is good enough for a first guess. Whatever goes wrong here, the rounds meet again.
	var created claim
	all, err := m.knownIn(ctx, scope)
	if err == nil && !all.named(r.draft.Name).exists() {
		created, _ = m.propose(ctx, r, all)
	}
	for range maxRounds {
		if all, err = m.since(ctx, created, scope, all); err != nil {
			return claim{}, err
		}
		created = claim{}
		mine := all.named(r.draft.Name)
		switch conflicting := all.conflicting(mine); {
		case !mine.exists():
			created, err = m.propose(ctx, r, all)
		case !mine.tentative():
			return mine, nil
		case conflicting.exists() && !r.built:
			err = m.withdraw(ctx, loser(mine, conflicting))
		default:
			if err = m.confirm(ctx, r.by, &mine); err == nil {
				return mine, nil
			}
		}
		if err != nil && !overtaken(err) {
			return claim{}, err
		}
	}
	return claim{}, chain.Stop(reason.Allocating, "waiting for others that allocate ranges at the same time")
}

// propose creates a tentative claim.
func (m *IPAM) propose(ctx context.Context, r request, others scopeClaims) (claim, error) {
	proposal, err := r.choose(others)
	if err == nil {
		err = m.deps.Create(ctx, &proposal.AddressRange)
	}
	if err != nil {
		return claim{}, err
	}
	return proposal, nil
}

// since returns a scope's claims with every write up to the creation of one of them or, given the zero claim, up to now.
func (m *IPAM) since(ctx context.Context, created claim, scope string, earlier scopeClaims) (scopeClaims, error) {
	if created.exists() {
		if all, watched := m.store.including(ctx, created); watched {
			return all, nil
		}
	}
	return m.refresh(ctx, earlier, inScope(scope), notOlderThan(created.ResourceVersion))
}

// notOlderThan asks for a list that holds every write up to a resource version
// or, without one, up to now. The latter can cost the API server 100 ms of waiting.
func notOlderThan(version string) client.ListOption {
	if version == "" {
		return &client.ListOptions{}
	}
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}}
}

// loser picks the same claim for both sides, so that they do not both give way.
func loser(mine, conflicting claim) claim {
	if conflicting.tentative() && conflicting.Name > mine.Name {
		return conflicting
	}
	return mine
}

// confirm looks at the holder after the claim was created: if its deletion has
// not begun by now, that deletion will find the claim.
func (m *IPAM) confirm(ctx context.Context, by client.Object, c *claim) error {
	if err := m.checkCurrent(ctx, by); err != nil {
		return chain.Join(err, m.withdraw(ctx, *c))
	}
	return m.deps.Edit(ctx, &c.AddressRange, func() { delete(c.Labels, tentativeLabel) })
}

// overtaken reports whether a write failed because someone else's came first.
func overtaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// checkCurrent stops a reconcile whose object has since been changed or deleted.
func (m *IPAM) checkCurrent(ctx context.Context, obj client.Object) error {
	live := obj.DeepCopyObject().(client.Object) //nolint:forcetypeassert // A copy has its original's type.
	err := m.deps.Live.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if client.IgnoreNotFound(err) != nil {
		return microerror.Mask(err)
	}
	if err != nil || live.GetDeletionTimestamp() != nil || live.GetUID() != obj.GetUID() || live.GetGeneration() != obj.GetGeneration() {
		return changed(obj)
	}
	return nil
}

func changed(obj client.Object) error {
	return chain.Stop(reason.Changed, "%s changed during the reconcile", obj.GetName())
}

// withdraw deletes claims, provided that they are still as they were read.
func (m *IPAM) withdraw(ctx context.Context, cs ...claim) error {
	for _, c := range cs {
		if !c.exists() {
			continue
		}
		err := m.deps.Client.Delete(ctx, &c.AddressRange, client.Preconditions{UID: &c.UID, ResourceVersion: &c.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return microerror.Mask(err)
		}
		if c.holdsVNet() {
			m.releases.Add(1)
		}
		m.deps.Log.LogCtx(ctx, "level", "info", "message", "wrote to Kubernetes", "verb", "delete",
			"kind", "AddressRange", "object", c.Name, "range", c.Spec.CIDR)
	}
	return nil
}

// sweep clears away the tentative claims of holders that are gone. One is left
// when a daemon dies while it claims for an object that another has just let go.
func (m *IPAM) sweep(ctx context.Context) error {
	tentative, err := m.known(ctx, selector{tentativeLabel, "true"})
	if err != nil {
		return err
	}
	for _, c := range tentative {
		if !m.abandoned(ctx, c) {
			continue
		}
		if err := m.withdraw(ctx, c); err != nil && !overtaken(err) {
			return err
		}
	}
	return nil
}

// abandoned reports whether the holder is known to be gone. One in a namespace that we may not read is not.
func (m *IPAM) abandoned(ctx context.Context, c claim) bool {
	var holder client.Object = &infrav1.AzureCluster{}
	switch c.Spec.Holder.Kind {
	case model.KindAzureMachinePool:
		holder = &expv1.AzureMachinePool{}
	case model.KindMachineDeployment:
		holder = &clusterv1.MachineDeployment{}
	}
	return apierrors.IsNotFound(m.deps.Live.Get(ctx, client.ObjectKey{Namespace: c.Spec.Holder.Namespace, Name: c.Spec.Holder.Name}, holder))
}
