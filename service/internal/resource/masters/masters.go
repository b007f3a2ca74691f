// Package masters runs a cluster's control plane machines through a table of
// states. A master is a plain VM in a Flexible scale set, built around a NIC and
// an etcd disk that outlive it.
package masters

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/statemachine"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// New returns the resource.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("masters",
		func(ctx context.Context, p *scope.Masters) error { return (&run{Masters: p, deps: deps}).step(ctx) },
		func(ctx context.Context, p *scope.Masters) error { return remove(ctx, deps, p) },
	)
}

// run is one reconcile of the state machine.
type run struct {
	*scope.Masters
	deps   *scope.Deps
	record record
	seen   observation
}

func (r *run) step(ctx context.Context) error {
	if err := model.ReadAnnotation(r.Object, model.MastersAnnotation, &r.record); err != nil {
		return scope.Invalid(err)
	}
	if s := (annotations{}).Load(r); r.record.Migration == nil && slices.Contains(migrating, s) {
		return chain.Stalled(reason.UnknownState, "the masters are in %s, but the annotation %s has no move on record: restore it, or remove %s to start over",
			s, model.MastersAnnotation, model.StageAnnotation)
	}
	if err := r.forgetRestore(ctx); err != nil {
		return err
	}
	if err := r.observe(ctx); err != nil {
		return err
	}
	r.Spec.Version = r.nextVersion()
	r.Machines.Set(r.machines())
	if err := r.noteServing(ctx); err != nil {
		return err
	}

	since := r.record.Since
	from, to, err := Table.Step(ctx, annotations{}, r)
	if unknown, ok := errors.AsType[statemachine.UnknownStateError](err); ok {
		return chain.Stalled(reason.UnknownState, "the annotation %s holds %q, which is no state of this release: restore it, or run the release that wrote it",
			model.StageAnnotation, unknown.State)
	}
	if from != to {
		since, err = r.record.Since, chain.Pending(string(to), "the masters have reached %s", to)
		r.event(corev1.EventTypeNormal, reason.Reason(to), "the masters went from %s to %s", from, to)
	}
	if !since.IsZero() {
		r.Stage.Set(scope.Stage{Name: string(to), Since: since.Time})
	}
	if outcome := chain.OutcomeOf(err); outcome.State == chain.StatePending && to != DeploymentCompleted && outcome.Reason != string(reason.WaitingForWindow) {
		outcome.Reason = string(to)
		return outcome
	}
	return err
}

// event tells the user, and the log.
func (r *run) event(severity string, why reason.Reason, format string, args ...any) {
	r.deps.Events.Eventf(r.Object, nil, severity, string(why), "Masters", format, args...)
	r.deps.Log.Log("level", "info", "message", fmt.Sprintf(format, args...), "kind", model.KindAzureMachine, "object", r.Placement.Object)
}

// remove deletes the masters with all their data. Only the cluster's own deletion gets this far.
func remove(ctx context.Context, deps *scope.Deps, p *scope.Masters) error {
	if err := awaitNoDeployment(ctx, p); err != nil {
		return err
	}
	sweep := func(t model.Type) error { return azure.DeleteAll(ctx, p.Azure, t, p.Azure.Owns) }
	if err := chain.Join(sweep(model.VirtualMachines), azure.DeleteOwned(ctx, p.Azure, p.Placement.MastersDeployment())); err != nil {
		return err
	}
	return chain.Join(sweep(model.ScaleSets), sweep(model.NetworkInterfaces), sweep(model.Disks), sweep(model.Snapshots),
		deps.OwnedIDs(p).Delete(ctx, isSecurityRule))
}

// awaitNoDeployment comes before deleting VMs: a deployment that still runs could make one afterwards.
func awaitNoDeployment(ctx context.Context, p *scope.Masters) error {
	id := p.Placement.MastersDeployment()
	deployment, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if err == nil && deployment.Busy() && p.Azure.Owns(*deployment) {
		return waiting("waiting for %s to end", id.Describe())
	}
	return azure.IgnoreNotFound(err)
}

// waiting is a pending outcome, whose reason will be the state's name.
func waiting(format string, args ...any) chain.Outcome {
	return chain.Pending(reason.WaitingForMasters, format, args...)
}
