package machine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// The fields by which the cache finds Machines and MachineHealthChecks.
const (
	byManager = "manager"
	// ByCluster is the index of MachineHealthChecks by their spec.clusterName.
	ByCluster = "cluster"
)

// AddIndexes adds the fields that this package lists by.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &clusterv1.Machine{}, byManager, func(obj client.Object) []string {
			return []string{obj.GetLabels()[KindLabel] + "/" + obj.GetLabels()[NameLabel]}
		}),
		indexer.IndexField(ctx, &clusterv1.MachineHealthCheck{}, ByCluster, func(obj client.Object) []string {
			check, _ := obj.(*clusterv1.MachineHealthCheck)
			return []string{check.Spec.ClusterName}
		}),
	)
}

// ManagedBy selects the Machines and MachineSets that an object manages.
func ManagedBy(manager client.Object) client.MatchingLabels {
	return client.MatchingLabels{KindLabel: scope.Kind(manager), NameLabel: manager.GetName()}
}

// Reader is where Machines and MachineSets are listed. A shard cannot use its cache: when a
// cluster moves to it, they have the label of the previous shard until they are next written.
func Reader(deps *scope.Deps) client.Reader {
	if deps.Settings.Shard != "" {
		return deps.Live
	}
	return deps.Client
}

// List returns the Machines, by name, as the cache has them. Call Confirm before deleting a VM because of what they say.
func (c Client) List(ctx context.Context) ([]*Machine, error) {
	manager := c.base.Object
	// The cache needs only the index. The labels spare a plan from reading all Machines of the namespace.
	options := []client.ListOption{client.InNamespace(manager.GetNamespace()), ManagedBy(manager)}
	if c.deps.Settings.Shard == "" {
		options = append(options, client.MatchingFields{byManager: scope.Kind(manager) + "/" + manager.GetName()})
	}
	var list clusterv1.MachineList
	if err := Reader(c.deps).List(ctx, &list, options...); err != nil {
		return nil, microerror.Mask(err)
	}
	machines := make([]*Machine, len(list.Items))
	for i := range list.Items {
		document, err := state.MachineOf(&list.Items[i])
		if err != nil {
			return nil, err
		}
		machines[i] = &Machine{Machine: &list.Items[i], Record: document.Value()}
	}
	slices.SortFunc(machines, func(a, b *Machine) int { return strings.Compare(a.Name, b.Name) })
	return machines, nil
}

// Live returns the Machines as the API server has them, whether or not their records can be read.
func (c Client) Live(ctx context.Context) ([]*Machine, error) {
	manager := c.base.Object
	var list clusterv1.MachineList
	err := c.deps.Live.List(ctx, &list, client.InNamespace(manager.GetNamespace()), ManagedBy(manager))
	machines := make([]*Machine, len(list.Items))
	for i := range list.Items {
		document, _ := state.MachineOf(&list.Items[i])
		machines[i] = &Machine{Machine: &list.Items[i], Record: document.Value()}
	}
	return machines, microerror.Mask(err)
}

// Confirm stops the reconcile unless the machines are up to date. The cache may lack the deletion that the
// last reconcile began, or the annotation by which the cluster autoscaler has just chosen a machine.
func (c Client) Confirm(ctx context.Context, machines []*Machine) error {
	live, err := c.Live(ctx)
	if err != nil {
		return err
	}
	versions := map[string]string{}
	for _, m := range live {
		versions[m.Name] = m.ResourceVersion
	}
	for _, m := range machines {
		if versions[m.Name] != m.ResourceVersion {
			return scope.Changed(m.Machine)
		}
	}
	return nil
}
