package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// gateOnEntering returns the gate that a state starts at, if it does.
func (in *input) gateOnEntering(s stage) string {
	if s != WaitForBackupConfirmation {
		return ""
	}
	return gateName(s, in.record.Migration)
}

// gateName names one gate of one migration, so that a confirmation fits no other.
func gateName(s stage, m *state.EtcdMigration) string { return string(s) + "-" + stamp(m.Started) }

// awaitGate returns nil if the user has confirmed the state's gate, and else a stall that says how to.
func awaitGate(ctx context.Context, c *common, s stage, why string) error {
	gate, obj := gateName(s, c.in.record.Migration), c.scope.Object
	if c.in.spec.Confirmed == gate {
		return nil
	}
	c.in.record.Gate = gate
	if err := c.store.save(ctx); err != nil {
		return err
	}
	return chain.Stalled(string(s), "%s: to go on, run `azure-operator confirm %s -n %s`, or annotate this AzureMachine with %s=%s",
		why, c.scope.Placement.Cluster, obj.GetNamespace(), model.ConfirmAnnotation, gate).Because(scope.GateError{Why: why})
}
