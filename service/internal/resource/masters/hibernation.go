package masters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// Hibernation returns the resource that stops and starts a cluster. It comes before New, which leaves the masters to it
// while they are off. The groups of workers follow its phase, which is mirrored on the AzureMachine.
func Hibernation(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource("hibernation", func(ctx context.Context, p *scope.Masters) error {
		wanted, invalid := model.HibernationOf(p.Owner)
		now, phase := deps.Clock.Now(), p.Hibernation()
		stop, until := wanted.At(now)
		if invalid != nil { // The Cluster reports a typing error, which neither stops nor starts it.
			stop, until = stopping(phase), time.Time{}
		}
		var wake error
		if !until.IsZero() {
			wake = chain.WakeAfter(until.Sub(now))
		}
		if phase == "" && (!stop || p.Record().Masters.ClusterUID == "") {
			return wake
		}
		h := hibernator{newCommon(deps, p)}
		next := turn(phase, stop)
		if next == phase {
			var err error
			if next, err = h.work(ctx, phase); err != nil || next == phase {
				return chain.Join(err, wake)
			}
		}
		return chain.Join(h.enter(ctx, next), wake)
	}, nil)
}

func stopping(phase model.HibernationPhase) bool {
	return phase != "" && phase != model.StartingMasters && phase != model.WaitingForAPI
}

// turn returns the phase from which a cluster goes the way that is asked for, which is its own if it does so already.
func turn(phase model.HibernationPhase, stop bool) model.HibernationPhase {
	switch {
	case stop == stopping(phase):
		return phase
	case !stop && phase.MastersOff():
		return model.StartingMasters
	case !stop:
		return ""
	case phase == "":
		return model.BackingUp
	case phase == model.StartingMasters:
		return model.StoppingMasters
	}
	return model.RemovingWorkers // Its API has not answered since the last backup.
}

type hibernator struct{ *common }

// enter records a phase before any of its work is done.
func (h hibernator) enter(ctx context.Context, phase model.HibernationPhase) error {
	record := h.in.record
	switch record.Hibernation.Phase, record.Unreachable = phase, nil; phase {
	case "":
		record.Hibernation = state.Hibernation{}
	case model.BackingUp:
		record.Hibernation.Began = h.in.timestamp()
	}
	if err := h.store.save(ctx); err != nil {
		return err
	}
	switch phase {
	case "":
		h.events.emit(corev1.EventTypeNormal, reason.Resuming, "the masters serve, and the workers come back")
		return nil
	case model.Hibernated:
		h.events.emit(corev1.EventTypeNormal, reason.Hibernated, "the cluster has no workers, and its masters are deallocated")
		return nil
	}
	return progress(phase, "it has begun")
}

func progress(phase model.HibernationPhase, format string, args ...any) chain.Outcome {
	if stopping(phase) {
		return chain.Pending(reason.Hibernating, "stopping the cluster (%s): %s", phase, fmt.Sprintf(format, args...))
	}
	return chain.Pending(reason.Resuming, "starting the cluster (%s): %s", phase, fmt.Sprintf(format, args...))
}

// work returns the next phase once this one's work is done.
func (h hibernator) work(ctx context.Context, phase model.HibernationPhase) (next model.HibernationPhase, err error) {
	if h.in.seen, err = observe(ctx, h.deps, h.scope, h.in.record); err != nil {
		return phase, err
	}
	switch phase {
	case model.BackingUp:
		next = model.RemovingWorkers
		if err = h.in.awaitNoChange(); err == nil {
			err = h.deps.AwaitBackup(ctx, h.scope.Owner, model.BeforeStop, h.in.record.Hibernation.Began.Time)
		}
	case model.RemovingWorkers:
		next, err = model.StoppingMasters, cmp.Or(h.awaitNoWorkers(ctx), h.in.awaitNoChange())
	case model.StoppingMasters, model.Hibernated:
		next, err = model.Hibernated, each(ctx, h.in.seen.where(hasVM), h.stop)
	case model.StartingMasters:
		next, err = model.WaitingForAPI, each(ctx, h.in.seen.where(hasVM), h.start)
	case model.WaitingForAPI:
		next, err = "", h.in.seen.unreachable
	default:
		return phase, chain.Stalled(reason.UnknownState, "the cluster's hibernation is in %q, which is no phase of this release: run the release that wrote it", phase)
	}
	if wait := chain.OutcomeOf(err); wait.State == chain.StatePending {
		err = progress(phase, "%s", wait.Message).After(wait.Delay).Because(wait.Cause)
	}
	return next, err
}

// awaitNoChange returns nil if no master is coming or going.
func (in *input) awaitNoChange() error {
	r := in.record
	idle := slices.Contains([]stage{DeploymentCompleted, WaitForMastersToBecomeReady, MasterInstancesUpgrading}, stage(r.Stage))
	if !idle || r.Replacement != nil || r.Removal != nil || r.Migration != nil {
		return waiting("waiting for the masters to finish what they have begun")
	}
	return nil
}

// awaitNoWorkers waits for their Machines too, which go only after their Nodes.
func (h hibernator) awaitNoWorkers(ctx context.Context) error {
	vms, err := workers(h).list(ctx)
	if err != nil {
		return err
	}
	var machines clusterv1.MachineList
	cluster := h.scope.ClusterKey()
	if err := machine.Reader(h.deps).List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return microerror.Mask(err)
	}
	left := slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool {
		return m.Labels[machine.KindLabel] == "" || m.Labels[machine.KindLabel] == model.KindAzureMachine
	})
	if n := max(len(vms), len(left)); n > 0 {
		return waiting("waiting for %d workers to be deleted", n)
	}
	return nil
}

// stop deletes a VM with an ephemeral OS disk, which cannot be deallocated. It is made again around its etcd disk.
func (h hibernator) stop(ctx context.Context, m master) error {
	if !m.ephemeral() {
		return h.vms.deallocate(ctx, m)
	}
	return h.deleteVM(ctx, m)
}

// start deletes a VM whose certificates may have expired. It is made again around its etcd disk, with new ones.
func (h hibernator) start(ctx context.Context, m master) error {
	if !h.in.dueForRenewal(m) {
		return h.vms.start(ctx, m)
	}
	h.deps.AnnounceDeletion(scope.Deletion{Machine: m.VM, Cause: model.Outdated, Why: renewalIsDue})
	return h.deleteVM(ctx, m)
}

func (h hibernator) deleteVM(ctx context.Context, m master) error {
	if err := cmp.Or(h.in.refusal(), successors(h).checkReplacing(ctx, m)); err != nil {
		return err
	}
	return h.vms.delete(ctx, m)
}
