package chain_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// trace is a reconcile that records the steps that ran.
type trace struct{ steps []string }

// returning makes the resources a, b, c and so on, which return the results.
func returning(results ...error) (c chain.Chain[*trace]) {
	for i, result := range results {
		name := string(rune('a' + i))
		step := func(_ context.Context, t *trace) error {
			t.steps = append(t.steps, name)
			return result
		}
		c = append(c, chain.NewResource(name, step, step))
	}
	return c
}

var (
	errBroken = errors.New("broken")
	pending   = chain.Pending("Waiting", "waiting for %s", "it")
	stalled   = chain.Stalled("Wrong", "100%% wrong")
)

func TestCreationRunsDownAndDeletionUp(t *testing.T) {
	for _, tc := range []struct {
		middle           error
		state            chain.State
		created, deleted string
	}{
		{nil, chain.StateDone, "abc", "cba"},
		{chain.WakeAfter(time.Hour), chain.StateDone, "abc", "cba"},
		{pending, chain.StatePending, "abc", "cb"},
		{fmt.Errorf("wrapped: %w", pending), chain.StatePending, "abc", "cb"},
		{chain.Halt(pending), chain.StateStopped, "ab", "cb"},
		{chain.Stop("Waiting", "stop"), chain.StateStopped, "ab", "cb"},
		{chain.Halt(stalled), chain.StateStalled, "ab", "cb"},
		{chain.Paused(), chain.StatePaused, "ab", "cb"},
		{chain.Release("", ""), chain.StateReleased, "ab", "cb"},
		{errBroken, chain.StateFailed, "ab", "cb"},
	} {
		t.Run(string(tc.state), func(t *testing.T) {
			var created, deleted trace
			c := returning(nil, tc.middle, nil)
			assert.Equal(t, tc.state, c.EnsureCreated(t.Context(), &created).State)
			assert.Equal(t, tc.state, c.EnsureDeleted(t.Context(), &deleted).State)
			assert.Equal(t, tc.created, strings.Join(created.steps, ""))
			assert.Equal(t, tc.deleted, strings.Join(deleted.steps, ""))
		})
	}
}

func TestJoinGivesTheFirstOfTheGravestAndTheShortestDelay(t *testing.T) {
	later := chain.Pending("Later", "later").After(time.Second)
	assert.NoError(t, chain.Join(nil, nil))
	assert.Equal(t, chain.WakeAfter(time.Hour), chain.Join(nil, chain.WakeAfter(time.Hour)))
	assert.Equal(t, pending.After(time.Second), chain.Join(pending.After(time.Minute), later, nil))
	assert.Equal(t, stalled, chain.Join(pending, stalled, pending))
	assert.Equal(t, errBroken, chain.Join(stalled, errBroken))
	assert.ErrorIs(t, chain.Join(pending.Because(errBroken)), errBroken)
}

func TestAValueIsPendingUntilItIsSet(t *testing.T) {
	var v chain.Value[int]
	_, err := v.Get()
	assert.Equal(t, chain.StatePending, chain.OutcomeOf(err).State)
	v.Set(0)
	_, err = v.Get()
	assert.NoError(t, err)
}

type untyped struct{ created, deleted any }

func (*untyped) Name() string { return "untyped" }

func (u *untyped) EnsureCreated(_ context.Context, obj any) error {
	u.created = obj
	return nil
}

func (u *untyped) EnsureDeleted(_ context.Context, obj any) error {
	u.deleted = obj
	return errBroken
}

func TestAnOperatorkitResourceJoinsAChain(t *testing.T) {
	old := &untyped{}
	c := chain.Chain[string]{chain.FromOperatorkit(old, strings.ToUpper)}
	assert.Equal(t, chain.StateDone, c.EnsureCreated(t.Context(), "new").State)
	assert.Equal(t, "untyped: broken", c.EnsureDeleted(t.Context(), "old").Message)
	assert.Equal(t, &untyped{created: "NEW", deleted: "OLD"}, old)
}
