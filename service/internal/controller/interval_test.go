package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHowLongAGroupWaitsBetweenReconciles(t *testing.T) {
	for name, tc := range map[string]struct {
		machines, awaited int
		want              time.Duration
	}{
		"a new group does not":                       {0, 300, 0},
		"a large one that lacks many does":           {300, 100, 6 * time.Second},
		"not in a roll of one machine after another": {300, 1, 0},
		"not if it has too many":                     {300, -10, 0},
		"never for long":                             {1000, 1000, longestInterval},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, groupInterval(tc.machines, tc.awaited)) })
	}
}
