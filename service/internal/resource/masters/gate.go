package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// gateOf returns the gate that a state starts at, if it does.
func (r *run) gateOf(s state) string {
	if s != WaitForBackupConfirmation {
		return ""
	}
	return r.gate(s)
}

// gate names one gate of one move, so that a confirmation fits no other.
func (r *run) gate(s state) string { return string(s) + "-" + stamp(r.record.Migration.Started) }

// awaitGate returns nil if the user has confirmed the state's gate, and else a stall that says how to.
func (r *run) awaitGate(ctx context.Context, s state, why string) error {
	gate := r.gate(s)
	if r.Spec.Confirmed == gate {
		return nil
	}
	if err := r.deps.Edit(ctx, r.Object, func() { model.Annotate(r.Object, model.GateAnnotation, gate) }); err != nil {
		return err
	}
	return chain.Stalled(string(s), "%s: to go on, run `azure-operator confirm %s -n %s`, or annotate this AzureMachine with %s=%s",
		why, r.Placement.Cluster, r.Object.GetNamespace(), model.ConfirmAnnotation, gate)
}
