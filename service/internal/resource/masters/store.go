package masters

import (
	"context"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// store keeps the masters' record, and with it the state machine's state.
type store struct {
	deps   *scope.Deps
	scope  *scope.Masters
	record *record
}

func openStore(deps *scope.Deps, p *scope.Masters) (store, error) {
	s, annotations := store{deps, p, &record{}}, p.Object.GetAnnotations()
	if err := model.ReadAnnotation(p.Object, model.MastersAnnotation, s.record); err != nil {
		return s, scope.Invalid(err)
	}
	s.record.Stage, s.record.ClusterUID = annotations[model.StageAnnotation], annotations[model.ClusterUIDAnnotation]
	s.record.RunningVersion = annotations[model.RunningVersionAnnotation]
	if r := s.record.Replacement; r != nil && r.VMID == "" {
		r.Cancelled = true
	}
	if s.record.Migration == nil && slices.Contains(migrating, stage(s.record.Stage)) {
		return s, chain.Stalled(reason.UnknownState, "the masters are in %s, but the annotation %s has no migration on record: restore it, or remove %s to start over",
			s.record.Stage, model.MastersAnnotation, model.StageAnnotation)
	}
	return s, nil
}

// save stores the record without leaving the state.
func (s store) save(ctx context.Context) error { return s.deps.Edit(ctx, s.scope.Object, s.annotate) }

func (s store) annotate() {
	model.WriteAnnotation(s.scope.Object, model.MastersAnnotation, s.record)
	model.Annotate(s.scope.Object, model.StageAnnotation, s.record.Stage)
	model.Annotate(s.scope.Object, model.ClusterUIDAnnotation, s.record.ClusterUID)
	model.Annotate(s.scope.Object, model.RunningVersionAnnotation, s.record.RunningVersion)
}

// once runs a step whose effect cannot be observed, until it has succeeded since the state was entered.
func (s store) once(ctx context.Context, name string, step func() error) error {
	if s.done(name) {
		return nil
	}
	if err := step(); err != nil {
		return err
	}
	return s.markDone(ctx, name)
}

func (s store) done(name string) bool { return slices.Contains(s.record.Done, name) }

func (s store) markDone(ctx context.Context, name string) error {
	s.record.Done = append(s.record.Done, name)
	return s.save(ctx)
}

// Load implements statemachine.Store.
func (s store) Load(*common) stage { return stage(s.record.Stage) }

// Swap implements statemachine.Store. The write is under an optimistic lock.
func (s store) Swap(ctx context.Context, c *common, _, to stage) error {
	s.record.Stage, s.record.Since, s.record.Done = string(to), c.in.timestamp(), nil
	return s.deps.Edit(ctx, s.scope.Object, func() {
		s.annotate()
		// A confirmation is used up by leaving its gate.
		model.Annotate(s.scope.Object, model.GateAnnotation, c.in.gateOnEntering(to))
		model.Annotate(s.scope.Object, model.ConfirmAnnotation, "")
	})
}
