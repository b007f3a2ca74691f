package plan

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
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
		if cluster, ok := obj.(*clusterv1.Cluster); ok {
			paused, cluster.Spec.Paused = paused || ptr.Deref(cluster.Spec.Paused, false), nil
			p.liftWindow(key, cluster)
		}
		if paused {
			p.note(p.remark(key, "Paused", "it is paused: what the plan shows of it happens once the pause ends"))
		}
		if model.Skipped(obj) {
			p.note(p.remark(key, "Skipped", "the annotation %s keeps the operator from it", model.SkipAnnotation))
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
	p.windows[key.ObjectKey] = p.remark(key, "MaintenanceWindow", "machines are replaced only in the maintenance window %q, which %s",
		cluster.Annotations[model.WindowAnnotation], state)
	model.Annotate(cluster, model.WindowAnnotation, "")
}

// passGate confirms a gate at which the masters have stalled.
func (p *Planner) passGate(ctx context.Context, obj client.Object) error {
	if obj == nil {
		return nil
	}
	key, gate := p.memory.KeyOf(obj), obj.GetAnnotations()[model.GateAnnotation]
	v := p.results[key]
	if !v.stalled || !strings.HasPrefix(gate, v.reason+"-") {
		return nil
	}
	// The rest of the message names this very gate, and the real one will have another name.
	why, _, _ := strings.Cut(v.message, ", or annotate")
	p.note(p.remark(key, "Gate", "it will wait at %s, since %s", v.reason, why))
	return p.deps.Edit(ctx, obj, func() { model.Annotate(obj, model.ConfirmAnnotation, gate) })
}

// warnings keeps the events that tell of something which neither the changes nor the conditions do.
type warnings struct{ planner *Planner }

// Eventf implements events.EventRecorder.
func (w warnings) Eventf(regarding, _ runtime.Object, _, reason, _, note string, args ...any) {
	switch obj, _ := regarding.(client.Object); reason {
	case "Repaired", "RangeOverlaps", "OpenToAllOfAzure", "LeftInAzure":
		remark := w.planner.remark(w.planner.memory.KeyOf(obj), reason, note, args...)
		remark.Message = w.planner.azure.Reveal(remark.Message)
		w.planner.note(remark)
	}
}
