package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	clock "k8s.io/utils/clock/testing"

	"github.com/azure-operator/azure-operator/service/internal/plan"
	"github.com/azure-operator/azure-operator/service/internal/plan/report"
)

func TestProgressTakesOneLineAndLeavesNothing(t *testing.T) {
	var terminal strings.Builder
	now := clock.NewFakeClock(time.Now())
	line := report.NewProgressLine(&terminal, now)
	line.Erase()
	assert.Empty(t, terminal.String())

	for done := range 5 {
		line.Show(plan.Progress{Step: "Checking", Done: done, Total: 5})
		now.Step(60 * time.Millisecond)
	}
	line.Show(plan.Progress{Step: "Comparing"})
	line.Erase()
	assert.Equal(t, []string{"", "Checking: 0 of 5", "Checking: 2 of 5", "Checking: 4 of 5", "Comparing", ""}, strings.Split(terminal.String(), "\r\x1b[K"))
}
