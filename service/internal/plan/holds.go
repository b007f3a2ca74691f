package plan

import (
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// liftHolds takes an object's pause and maintenance window away, so that the plan shows what follows them.
func (p *Planner) liftHolds(ctx context.Context, key memory.Key) error {
	obj, err := p.memory.Find(ctx, key)
	if obj == nil {
		return err
	}
	return p.deps.Edit(ctx, obj, func() {
		_, paused := obj.GetAnnotations()[clusterv1.PausedAnnotation]
		model.Annotate(obj, clusterv1.PausedAnnotation, "")
		switch o := obj.(type) {
		case *clusterv1.Cluster:
			paused, o.Spec.Paused = paused || ptr.Deref(o.Spec.Paused, false), nil
			p.liftWindow(key, o)
			p.noteSchedules(key, o)
		case *clusterv1.MachineDeployment:
			paused, o.Spec.Paused = paused || ptr.Deref(o.Spec.Paused, false), nil
		}
		if paused {
			p.note(p.remark(key, reason.Paused, "it is paused: what the plan shows of it happens once the pause ends"))
		}
		if model.Skipped(obj) {
			p.note(p.remark(key, reason.Skipped, "the annotation %s keeps the operator from it", model.SkipAnnotation))
		}
	})
}

// liftWindow leaves a window that is wrong, which the Cluster reports.
func (p *Planner) liftWindow(key memory.Key, cluster *clusterv1.Cluster) {
	window, err := model.WindowOf(cluster)
	if err != nil || window == (model.Window{}) {
		return
	}
	now, state := p.deps.Clock.Now(), "is open now"
	if opens := window.Opens(now); opens.After(now) {
		state = "opens at " + opens.Format(time.RFC3339)
	}
	p.windows[key.ObjectKey] = p.remark(key, reason.MaintenanceWindow, "machines are replaced only in the maintenance window %q, which %s",
		cluster.Annotations[model.WindowAnnotation], state)
	model.Annotate(cluster, model.WindowAnnotation, "")
}

// passGate confirms a gate at which the masters have stalled.
func (p *Planner) passGate(ctx context.Context, obj client.Object) error {
	gate, waits := errors.AsType[scope.GateError](p.outcome)
	if obj == nil || !waits {
		return nil
	}
	// The stall's own message names this very gate, and the real one will have another name.
	p.note(p.remark(p.memory.KeyOf(obj), reason.Gate, "it will wait at %s, since %s: to go on, run `azure-operator confirm %s -n %s`",
		p.outcome.Reason, gate.Why, strings.TrimSuffix(obj.GetName(), model.MastersSuffix), obj.GetNamespace()))
	return p.deps.Edit(ctx, obj, func() { model.Annotate(obj, model.ConfirmAnnotation, obj.GetAnnotations()[model.GateAnnotation]) })
}

// warnings keeps the events that tell of something which neither the changes nor the conditions do.
type warnings struct{ planner *Planner }

// Eventf implements events.EventRecorder.
func (w warnings) Eventf(regarding, _ runtime.Object, _, why, _, note string, args ...any) {
	switch obj, _ := regarding.(client.Object); reason.Reason(why) {
	case reason.Repaired, reason.NotChecked, reason.ResourceApplied, reason.RangeOverlaps, reason.OpenToAllOfAzure, reason.LeftInAzure, reason.PatchingEtcd, reason.RevertingEtcd,
		reason.ReplacingInPlace, reason.RotatingAuthorities, reason.Adopted:
		w.planner.note(w.planner.remark(w.planner.memory.KeyOf(obj), reason.Reason(why), note, args...))
	}
}
