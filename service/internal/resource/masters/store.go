package masters

import (
	"context"
	"slices"

	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// store keeps the masters' record, and with it the state machine's state.
type store struct {
	deps   *scope.Deps
	scope  *scope.Masters
	record *state.Masters
}

func newStore(deps *scope.Deps, p *scope.Masters) store {
	return store{deps, p, new(p.Record().Masters)}
}

// save stores the record without leaving the state.
func (s store) save(ctx context.Context) error {
	return s.deps.Save(ctx, s.scope, func(r *state.Record) { r.Masters = *s.record })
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

// Swap implements statemachine.Store. The write fails if the record has changed since it was read.
func (s store) Swap(ctx context.Context, c *common, _, to stage) error {
	s.record.Stage, s.record.Since, s.record.Done = string(to), c.in.timestamp(), nil
	s.record.Gate = c.in.gateOnEntering(to)
	return s.save(ctx)
}
