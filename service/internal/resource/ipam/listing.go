package ipam

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	"golang.org/x/sync/errgroup"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const parallelListings = 8

var seed = maphash.MakeSeed()

// cluster is an AzureCluster in the cache, and must not be changed.
type cluster struct {
	*infrav1.AzureCluster
	// vnet is empty until a placement is recorded.
	vnet model.ID
}

func (m *IPAM) clusters(ctx context.Context, options ...client.ListOption) ([]cluster, error) {
	var found infrav1.AzureClusterList
	if err := m.deps.Client.List(ctx, &found, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, microerror.Mask(err)
	}
	all := make([]cluster, len(found.Items))
	for i := range found.Items {
		all[i] = cluster{&found.Items[i], m.vnetOf(&found.Items[i])}
	}
	// The cache has no order, and messages must not change between reconciles.
	slices.SortFunc(all, func(a, b cluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// vnetOf remembers what it decodes, since a survey reads every cluster.
func (m *IPAM) vnetOf(infra *infrav1.AzureCluster) (vnet model.ID) {
	key := maphash.Comparable(seed, [...]string{infra.Namespace, infra.Name, infra.Annotations[model.PlacementAnnotation]})
	if known, ok := m.vnets.Get(key); ok {
		return known.(model.ID) //nolint:forcetypeassert // Nothing else is added.
	}
	// Its own reconcile reports a damaged record.
	if placement, _ := model.PlacementOf(infra); placement != nil {
		vnet = placement.VNet
	}
	m.vnets.Add(key, vnet)
	return vnet
}

// clientOf returns a client that works as a cluster does. That must have a VNet.
func (m *IPAM) clientOf(c cluster) *azure.Client {
	owner := azure.Owner{Installation: m.deps.Settings.Installation, Kind: model.KindAzureCluster, Namespace: c.Namespace, Name: c.Name}
	placement, _ := model.PlacementOf(c)
	return m.deps.AzureClient(owner, *placement, func(context.Context, azure.Write) {})
}

// listing is the VNets of one subscription.
type listing struct {
	// began is its sequence number, and at its time.
	began uint64
	at    time.Time
	// vnets are those of the last success.
	vnets []*azureVNet
	err   error
}

// listVNets returns the VNets of the subscriptions that clusters use, as they were
// at some time after the sequence number asked. So all who queue for globalLock, which the
// caller holds, share one listing.
func (m *IPAM) listVNets(ctx context.Context, p *scope.Base, clusters []cluster, asked uint64) ([]*azureVNet, error) {
	own := p.Placement.SubscriptionID
	clients := m.clientsBySubscription(p, clusters)
	subscriptions := slices.Sorted(maps.Keys(clients))

	listings := make([]listing, len(subscriptions))
	var group errgroup.Group
	group.SetLimit(parallelListings)
	for i, subscription := range subscriptions {
		last := m.listings[subscription]
		if listings[i] = last; last.began < asked || (last.err != nil && subscription == own) {
			group.Go(func() error {
				listings[i] = m.listAgain(ctx, subscription, clients[subscription], last)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, microerror.Mask(err)
	}

	m.listings = map[string]listing{}
	var vnets []*azureVNet
	var errs []error
	for i, l := range listings {
		m.listings[subscriptions[i]] = l
		vnets = append(vnets, l.vnets...)
		errs = append(errs, l.blockingError(subscriptions[i], own))
	}
	return vnets, chain.Join(errs...)
}

// clientFactory makes a client. Most are never needed.
type clientFactory func() *azure.Client

// clientsBySubscription returns, by subscription, a client of each namespace that uses it, the reconcile's own first.
func (m *IPAM) clientsBySubscription(p *scope.Base, clusters []cluster) map[string][]clientFactory {
	clients := map[string][]clientFactory{p.Placement.SubscriptionID: {func() *azure.Client { return p.Azure }}}
	seen := map[[2]string]bool{{p.Placement.SubscriptionID, p.Object.GetNamespace()}: true}
	for _, c := range clusters {
		subscription := c.vnet.SubscriptionID()
		if key := [2]string{subscription, c.Namespace}; c.vnet != "" && !seen[key] {
			seen[key] = true
			clients[subscription] = append(clients[subscription], func() *azure.Client { return m.clientOf(c) })
		}
	}
	return clients
}

// listAgain lists a subscription with the first of the clients that Azure does not refuse.
func (m *IPAM) listAgain(ctx context.Context, subscription string, clients []clientFactory, last listing) listing {
	next := listing{began: m.sequence.Add(1), at: m.deps.Clock.Now(), vnets: last.vnets}
	for _, newClient := range clients {
		vnets, err := azure.List[azureVNet](ctx, newClient(), model.Subscription(subscription).All(model.VirtualNetworks))
		if err == nil {
			return listing{began: next.began, at: next.at, vnets: vnets}
		}
		if next.err = err; azure.IsTransient(err) {
			return next
		}
	}
	m.deps.Log.LogCtx(ctx, "level", "warning", "message", "no namespace may list the subscription's VNets",
		"subscription", subscription, "error", next.err.Error())
	return next
}

// blockingError returns an error if a cluster in the subscription own must wait for
// this listing. Another subscription that refuses or throttles us holds up nobody: its tenant could
// otherwise stop everyone, and its clusters' ranges are claimed anyway.
func (l listing) blockingError(subscription, own string) error {
	outcome := chain.OutcomeOf(l.err)
	switch {
	case l.err == nil, subscription != own && (!azure.IsTransient(l.err) || azure.IsThrottled(l.err)):
		return nil
	case outcome.State == chain.StateStalled, outcome.State == chain.StatePostponed:
		return l.err
	}
	return chain.Stop(reason.AzureNotListed, "waiting to allocate a range until the VNets of subscription %s can be listed: %s", subscription, outcome.Message).
		After(outcome.Delay)
}
