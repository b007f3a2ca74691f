// Package resourceset applies the manifests of a ClusterResourceSet to the clusters that it selects.
// ClusterResourceSetBindings say what has been applied, so a cluster that lacks nothing gets no request.
package resourceset

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// parallelClusters keeps a few slow clusters from holding up the others.
const parallelClusters = 8

// New returns the resource. It sets the reconcile's Lacking.
func New(deps *scope.Deps) chain.Resource[*scope.ResourceSet] { return resource{deps} }

type resource struct{ deps *scope.Deps }

func (resource) Name() string { return "resourceset" }

func (r resource) EnsureCreated(ctx context.Context, p *scope.ResourceSet) error {
	if err := r.dropUpstreamsFinalizer(ctx, p); err != nil {
		return err
	}
	if err := r.unbind(ctx, p, r.deps.Client, func(b *binding) bool { return r.clusterDeleted(ctx, b) }); err != nil {
		return err
	}
	sources, err := sourcesOf(p)
	if err != nil {
		return err
	}
	if len(p.Clusters) == 0 {
		p.Lacking.Set(nil)
		_, err := usable(sources) // A mistake should show before the first cluster needs them.
		return err
	}

	complete, errs := make([]bool, len(p.Clusters)), make([]error, len(p.Clusters))
	var group errgroup.Group
	if group.SetLimit(parallelClusters); r.deps.DryRun {
		group.SetLimit(1) // A plan's notes are in order.
	}
	for i, c := range p.Clusters {
		group.Go(func() error {
			complete[i], errs[i] = r.ensureCluster(ctx, p, c, sources)
			return nil
		})
	}
	errs = append(errs, group.Wait())

	var lacking []string
	for i, c := range p.Clusters {
		if !complete[i] {
			lacking = append(lacking, c.Name)
		}
	}
	p.Lacking.Set(lacking)
	return chain.Join(errs...)
}

func (r resource) EnsureDeleted(ctx context.Context, p *scope.ResourceSet) error {
	if err := r.unbind(ctx, p, r.deps.Live, func(*binding) bool { return true }); err != nil {
		return err
	}
	return r.dropUpstreamsFinalizer(ctx, p)
}

// dropUpstreamsFinalizer is for a set that was moved here from Cluster API, whose controller will never remove it.
func (r resource) dropUpstreamsFinalizer(ctx context.Context, p *scope.ResourceSet) error {
	return r.deps.Edit(ctx, p.Object, func() { controllerutil.RemoveFinalizer(p.Object, addonsv1.ClusterResourceSetFinalizer) })
}

// ensureCluster reports whether the cluster has all the sources.
func (r resource) ensureCluster(ctx context.Context, p *scope.ResourceSet, c scope.SelectedCluster, sources []source) (complete bool, err error) {
	key := client.ObjectKeyFromObject(c)
	b, err := readBinding(ctx, r.deps.Client, key)
	if err != nil {
		return false, err
	}
	due := b.due(p, c, sources)
	if reachable := c.SystemUID != "" && !c.Suspended; reachable && len(due) > 0 {
		// The cache may lack our last write.
		if b, err = readBinding(ctx, r.deps.Live, key); err != nil {
			return false, err
		}
		due = b.due(p, c, sources)
	} else if reachable && b.isFromUpstream(p) {
		return true, r.record(ctx, p, c, true)
	}
	if len(due) == 0 {
		return true, nil
	}

	due, unusable := usable(due)
	switch {
	case c.Suspended || len(due) == 0:
		return false, unusable
	case c.SystemUID == "":
		wait := chain.Pending(reason.WaitingForAPI, "waiting for the API of the Cluster %s to answer", c.Name).Because(scope.DependsOn(c.Cluster))
		return false, chain.Join(unusable, wait.UntilWoken())
	}
	err = chain.Join(unusable, r.apply(ctx, p, c, due))
	return err == nil, err
}

// usable returns the sources that exist and can be parsed, and what is wrong with the others.
func usable(sources []source) ([]source, error) {
	var errs []error
	sources = slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		_, err := s.manifests()
		errs = append(errs, err)
		return err != nil
	})
	return sources, chain.Join(errs...)
}
