package scope

import (
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Group is the scope of a ResourceGroup.
type Group struct {
	Base
	// ID is the group's, or empty if Azure has none.
	ID chain.Value[model.ID]
}

// Server is the scope of a MySQLServer.
type Server struct {
	Base
	Spec model.Server
	// ID is the server's, or empty if Azure has none that is ours.
	ID chain.Value[model.ID]
}

// Database is the scope of a MySQLDatabase.
type Database struct {
	Base
	// ID is the database's, or empty if Azure has none that is ours.
	ID chain.Value[model.ID]
	// GoesWithServer says that the server is deleted next, so the database need not be dropped.
	GoesWithServer bool
}

// Firewall is the scope of a MySQLFirewallRule.
type Firewall struct {
	Base
	// Cluster is the name of the Cluster that the rule follows, if any. Departed
	// says that it is gone or on its way out, also while the rule is being deleted.
	Cluster     string
	ClusterGone bool

	// Queued is the wait of an object that is behind others which write to its server. Its reconcile reads nothing from Azure.
	Queued error
	// Wanted are the rules that should exist. If there are none, Unwanted says why.
	Wanted   []model.FirewallRule
	Unwanted error
	// AddressesUnknown says that the cluster's addresses could not be read, so its rules stay as they are.
	AddressesUnknown bool
	// Open are the object's rules as Azure has them.
	Open chain.Value[[]model.FirewallRule]
}

// Wants reports whether the rule with this ID should stay.
func (p *Firewall) Wants(id model.ID) bool {
	return (p.AddressesUnknown && id.AdmitsCluster(p.Cluster)) || slices.ContainsFunc(p.Wanted, func(o model.FirewallRule) bool { return o.ID.Equal(id) })
}

// ClusterGone reports, afresh, whether a Cluster is gone or being deleted. One
// whose deletion is blocked is staying: it runs on, and keeps its addresses.
func (d *Deps) ClusterGone(ctx context.Context, namespace, name string) (bool, error) {
	var cluster clusterv1.Cluster
	if err := d.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &cluster); err != nil {
		return apierrors.IsNotFound(err), microerror.Mask(client.IgnoreNotFound(err))
	}
	if cluster.DeletionTimestamp == nil {
		return false, nil
	}
	err := d.CheckDeletion(ctx, &cluster)
	if chain.OutcomeOf(err).State == chain.StateStalled {
		return false, nil
	}
	return err == nil, err
}

// AwaitServer returns nil once a database or a firewall rule can be written: its server exists,
// is open to the object's namespace, and is running no other operation of ours.
func AwaitServer(ctx context.Context, p *Base, child model.ID) error {
	missing := chain.Pending(reason.WaitingForServer, "waiting for the server %s in the resource group %s", child.Parent().Name(), p.Placement.ResourceGroup)
	live, err := p.Azure.AwaitParent(ctx, child, missing)
	if err != nil {
		return err
	}
	return p.Azure.MayUse(*live)
}

// Resuming returns a step that first awaits the operation which it last began.
// It is for things that show nothing while Azure makes them: after a restart
// they would be sent twice, or taken for gone just before they appear.
func Resuming[T Placed](deps *Deps, step chain.Step[T]) chain.Step[T] {
	return func(ctx context.Context, s T) error {
		p := s.Common()
		ended, err := p.Azure.Await(ctx, p.Record().Operation)
		if !ended {
			return err
		}
		if err == nil {
			err = step(ctx, s)
		}
		return chain.Join(err, deps.Save(ctx, p, func(r *state.Record) { r.Operation, _ = p.Azure.Began() }))
	}
}
