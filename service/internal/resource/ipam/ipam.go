// Package ipam allocates and releases the address ranges of VNets and subnets.
//
// An AddressRange, called a claim here, is the source of truth, and its range is copied into the
// AzureCluster's spec. While the two agree, a reconcile reads only the cache. Otherwise it reads everything live.
package ipam

import (
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"k8s.io/utils/keymutex"
	"k8s.io/utils/lru"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// IPAM is the allocator. A process needs one.
type IPAM struct {
	deps *scope.Deps

	// The locks spare workers from colliding. Claims are atomic without them.
	globalLock *semaphore.Weighted
	vnetLocks  keymutex.KeyMutex

	// sequence numbers requests and listings, to tell which began first.
	sequence atomic.Uint64
	// listings holds the latest of each subscription, under globalLock.
	listings map[string]listing
	// survey is the latest, or nil, under globalLock.
	survey *survey
	// releases counts the VNets' claims that are gone.
	releases atomic.Uint64
	// store and specs are empty without Watch.
	store *claimStore
	specs specRanges
	// vnets holds each cluster's, by a hash of its placement.
	vnets *lru.Cache
}

// New returns the allocator.
func New(deps *scope.Deps) *IPAM {
	m := &IPAM{
		deps: deps, globalLock: semaphore.NewWeighted(1), vnetLocks: keymutex.NewHashed(256),
		specs: specRanges{byCluster: map[string]vnetRanges{}}, vnets: lru.New(10_000),
	}
	m.store = newClaimStore(func() { m.releases.Add(1) })
	return m
}

// VNet returns the resource that holds the ranges of a cluster's VNet and of the
// subnets that are no pool's. It sets the reconcile's Network.
func (m *IPAM) VNet() chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("ipam", m.ensureNetwork, m.releaseNetwork)
}

// Subnet returns the resource that holds the ranges of a pool's subnet. It sets the reconcile's Subnet.
func (m *IPAM) Subnet() chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("ipam", m.ensurePool, m.releasePool)
}
