// Package masters runs a cluster's control plane machines through a table of
// states. A master is a plain VM in a Flexible scale set, built around a NIC and
// an etcd disk that can outlive it. The methods of input decide, and have no effects.
package masters

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/pkg/statemachine"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// New returns the resource.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("masters",
		func(ctx context.Context, p *scope.Masters) error { return reconcile(ctx, deps, p) },
		func(ctx context.Context, p *scope.Masters) error { return remove(ctx, deps, p) },
	)
}

// common is what the types that do the states' work share during one reconcile.
type common struct {
	deps  *scope.Deps
	scope *scope.Masters
	// in and store point to the same record.
	in        *input
	store     store
	vms       vms
	snapshots snapshots
	machines  machine.Client
	events    events
	// unrevised says why the spec's revision is not known. Until it is, no VM is taken away.
	unrevised error
}

func newCommon(deps *scope.Deps, p *scope.Masters) *common {
	s, e := newStore(deps, p), events{deps, p}
	return &common{
		deps: deps, scope: p, store: s, events: e, vms: vms{p.Azure}, machines: machine.For(deps, p),
		in: &input{
			spec: p.Spec, cluster: p.Cluster, record: s.record, now: deps.Clock.Now(),
			etcdImageTag: p.Kubeadm.Spec.ClusterConfiguration.Etcd.Local.ImageTag, upstreamMasters: p.Record().Adoption.Masters,
		},
		snapshots: snapshots{azure: p.Azure, placement: p.Placement, tags: p.Spec.Tags, events: e, kept: keptSnapshots(p.Spec.Replicas)},
	}
}

// reconcile observes the masters, and runs their state.
func reconcile(ctx context.Context, deps *scope.Deps, p *scope.Masters) (err error) {
	c := newCommon(deps, p)
	if err := (migrator{c}).recoverLostRecord(ctx); err != nil {
		return err
	}
	if err := (restorer{c}).forgetRequest(ctx); err != nil {
		return err
	}
	if c.in.seen, err = observe(ctx, deps, p, c.in.record); err != nil {
		return err
	}
	p.Spec.Version = c.in.nextVersion()
	c.in.spec.Version = p.Spec.Version
	if err := (reviser{c}).revise(ctx); err != nil {
		return err
	}
	p.Machines.Set(c.in.machines())
	if c.in.record.Hibernation.Phase.MastersOff() {
		c.reportStage()
		return machineObjects{c}.sync(ctx)
	}
	if err := (identity{c}).noteServing(ctx); err != nil {
		return err
	}
	if c.in.isNew() {
		c.in.record.DiskDriverByDefault = true // It is stored with the next state, before any master is made.
	}
	if err := (etcdUpgrader{c}).note(ctx); err != nil {
		return err
	}
	if err := (membership{c}).note(ctx); err != nil {
		return err
	}
	objects := machineObjects{c}
	if err := objects.read(ctx); err != nil {
		return err
	}
	if err := (surger{c}).review(ctx); err != nil {
		return err
	}
	// A Machine that cannot be written must not keep a master from getting its VM back.
	synced := objects.sync(ctx)
	pruned := upstreamParts{c}.prune(ctx)
	return chain.Join(step(ctx, c), synced, pruned, diagnose(ctx, c), c.in.awaitAdmission())
}

// step runs the current state. A wait gets the state's name as its reason.
func step(ctx context.Context, c *common) error {
	from, to, err := advance(ctx, c)
	if unknown, ok := errors.AsType[statemachine.UnknownStateError](err); ok {
		return chain.Stalled(reason.UnknownState, "the Secret %s has the masters in %q, which is no state of this release: run the release that wrote it, or restore the Secret from a backup",
			state.SecretName(c.scope.Object), unknown.State)
	}
	if from != to {
		err = chain.Pending(string(to), "the masters have reached %s", to).After(nextStateDelay)
	}
	c.reportStage()
	c.scope.Settled = to == DeploymentCompleted && from == to && !c.in.hasWork() && c.in.refusal() == nil && c.in.ready() == nil
	if outcome := chain.OutcomeOf(err); outcome.State == chain.StatePending && to != DeploymentCompleted && !isHold(outcome) {
		outcome.Reason = string(to)
		return outcome
	}
	return err
}

// advance makes transitions until a state needs a new observation, and returns the last.
func advance(ctx context.Context, c *common) (from, to stage, err error) {
	for {
		if from, to, err = table.Step(ctx, c.store, c); from == to {
			return from, to, err
		}
		c.events.emit(corev1.EventTypeNormal, reason.Reason(to), "the masters went from %s to %s", from, to)
		if !runsAtOnce(from, to) {
			return from, to, nil
		}
	}
}

// isHold reports whether a wait is for the maintenance window or a RolloutPolicy, which says more than the state's name.
func isHold(wait chain.Outcome) bool {
	return wait.Reason == string(reason.WaitingForWindow) || wait.Reason == string(reason.WaitingForWave)
}

// reportStage gives the scope the state that is stored.
func (c *common) reportStage() {
	if r := c.scope.Record().Masters; !r.Since.IsZero() {
		c.scope.Stage.Set(scope.Stage{Name: r.Stage, Since: r.Since.Time})
	}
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
	// An EtcdBackup may have gone with its namespace, and left its snapshot.
	snapshots := azure.DeleteAll(ctx, p.Azure, model.Snapshots, func(r azure.Resource) bool {
		return p.Azure.Owns(r) || (p.Azure.InCluster(r) && p.Placement.IsEtcdDisk(r.Properties.CreationData.SourceResourceID))
	})
	return chain.Join(sweep(model.ScaleSets), sweep(model.NetworkInterfaces), sweep(model.Disks), snapshots,
		deps.OwnedIDs(p).Delete(ctx, isSecurityRule))
}

// events tells the user, and the log.
type events struct {
	deps  *scope.Deps
	scope *scope.Masters
}

func (e events) emit(severity string, why reason.Reason, format string, args ...any) {
	e.deps.Events.Eventf(e.scope.Object, nil, severity, string(why), "Masters", format, args...)
	e.deps.Log.Log("level", "info", "message", fmt.Sprintf(format, args...), "kind", model.KindAzureMachine, "object", e.scope.Placement.Object)
}

// waiting is a pending outcome, whose reason will be the state's name.
func waiting(format string, args ...any) chain.Outcome {
	return chain.Pending(reason.WaitingForMasters, format, args...)
}
