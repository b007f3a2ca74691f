package command

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAWaitOutlastsAnOutageAndNeverSucceedsByEnding(t *testing.T) {
	for name, tc := range map[string]struct {
		answers          []string
		printed, failure string
	}{
		"an outage on the way":   {answers: []string{"a", "a", "down", "b", ""}, printed: "a\ncannot read the management cluster: down\nb\n"},
		"an outage at the start": {answers: []string{"down", ""}, failure: "down"},
		"the timeout":            {answers: []string{"a"}, printed: "a\n", failure: "not Ready after 1m0s: a"},
		"an interrupt":           {answers: []string{"a", "interrupt"}, printed: "a\n", failure: "context canceled: a"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				var out strings.Builder
				reads := 0
				err := poll(ctx, time.Minute, &out, func(context.Context) (string, error) {
					answer := tc.answers[min(reads, len(tc.answers)-1)]
					reads++
					if answer == "interrupt" {
						interrupt()
					}
					if answer == "down" || answer == "interrupt" {
						return "", errors.New(answer)
					}
					return answer, nil
				})
				assert.Equal(t, tc.printed, out.String())
				if tc.failure == "" {
					assert.NoError(t, err)
				} else {
					assert.EqualError(t, err, tc.failure)
				}
			})
		})
	}
}
