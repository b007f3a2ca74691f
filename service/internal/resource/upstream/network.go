package upstream

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Network returns the resource that gives an adopted cluster's network the operator's tags, looks
// for signs that upstream still runs, and decides when the network's own resources begin to keep it.
func Network(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("adoption", func(ctx context.Context, p *scope.Infrastructure) error {
		switch a := (adoption{deps, p}); p.Record().Adoption.Phase {
		case "":
			return nil
		case model.Tagging:
			return chain.Halt(a.begin(ctx))
		default:
			return chain.Halt(a.watch(ctx))
		}
	}, nil)
}

// UnlessUnchanged keeps resources from running while the network is to stay as upstream left it. The operator
// differs from upstream in settings that no manifest names, such as the interval of the API's probe.
func UnlessUnchanged(resources ...chain.Resource[*scope.Infrastructure]) []chain.Resource[*scope.Infrastructure] {
	wrapped := make([]chain.Resource[*scope.Infrastructure], len(resources))
	for i, r := range resources {
		wrapped[i] = chain.NewResource(r.Name(), func(ctx context.Context, p *scope.Infrastructure) error {
			if p.Record().Adoption.Phase == model.Unchanged {
				return nil
			}
			return r.EnsureCreated(ctx, p)
		}, r.EnsureDeleted)
	}
	return wrapped
}

// NetworkChanged returns the resource that lets machines be made. It follows the network's resources.
func NetworkChanged(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("adoptednetwork", func(ctx context.Context, p *scope.Infrastructure) error {
		if p.Record().Adoption.Phase != model.Changing {
			return nil
		}
		if err := scope.Await(p.SecurityGroups, p.Subnets, p.LoadBalancer, p.Outbound); err != nil {
			return err
		}
		return adoption{deps, p}.save(ctx, func(a *state.Adoption) { a.Phase = model.Changed })
	}, nil)
}

// adoption is one reconcile's work on that of an AzureCluster.
type adoption struct {
	deps  *scope.Deps
	scope *scope.Infrastructure
}

func (a adoption) save(ctx context.Context, change func(*state.Adoption)) error {
	return a.deps.Save(ctx, a.scope, func(r *state.Record) { change(&r.Adoption) })
}

func (a adoption) announce(why reason.Reason, format string, args ...any) {
	a.deps.Events.Eventf(a.scope.Object, nil, corev1.EventTypeNormal, string(why), "Adopt", format, args...)
}

func (a adoption) begin(ctx context.Context) error {
	record := a.scope.Record().Adoption
	if err := a.tag(ctx, record.Resources); err != nil {
		return err
	}
	o := objects{a.deps, a.scope.ClusterKey()}
	if err := chain.Join(takeOverSecrets(ctx, a.deps, a.scope), o.deleteObsolete(ctx), releaseOwners(ctx, a.deps, a.scope), o.dropFinalizers(ctx)); err != nil {
		return err
	}
	if err := a.save(ctx, func(r *state.Adoption) { r.Phase = model.Unchanged }); err != nil {
		return err
	}
	a.announce(reason.ClusterAdopted, "the cluster is adopted, with %d VMs and %d scale sets", len(record.VMs), len(record.ScaleSets))
	return a.watch(ctx)
}

func (a adoption) tag(ctx context.Context, ids []model.ID) error {
	errs := make([]error, len(ids))
	for i, id := range ids {
		errs[i] = azure.TakeOver(ctx, a.scope.Azure, id, a.scope.Cluster.Tags)
	}
	return chain.Join(errs...)
}

// watch stalls while upstream is active, and otherwise ends the phase Unchanged when there is a reason to.
func (a adoption) watch(ctx context.Context) error {
	found, err := a.observe(ctx)
	if err != nil {
		return err
	}
	if err := a.stallIfActive(ctx, found); err != nil {
		return err
	}
	p, record := a.scope, a.scope.Record().Adoption
	var why string
	switch asker := p.Object.GetAnnotations()[model.FirstChangeAnnotation]; {
	case record.Phase != model.Unchanged:
		return nil
	case asker != "":
		why = "the " + asker + " needs a new machine"
	case found.missing != "":
		why = found.missing.Describe() + " is missing"
	case record.Network != networkHash(p.Cluster):
		why = "its spec has changed"
	default:
		return nil
	}
	if err := a.save(ctx, func(r *state.Adoption) { r.Phase = model.Changing }); err != nil {
		return err
	}
	a.announce(reason.Adopting, "the adopted network gets the operator's settings, since %s", why)
	return nil
}
