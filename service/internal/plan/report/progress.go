package report

import (
	"fmt"
	"io"
	"time"

	"k8s.io/utils/clock"

	"github.com/azure-operator/azure-operator/service/internal/plan"
)

const (
	redrawEvery = 100 * time.Millisecond
	eraseLine   = "\r\x1b[K"
)

// ProgressLine is one line of a terminal that says how far a plan is.
type ProgressLine struct {
	terminal io.Writer
	clock    clock.PassiveClock
	// step is empty while nothing is shown.
	step  string
	drawn time.Time
}

// NewProgressLine returns one that shows nothing yet.
func NewProgressLine(terminal io.Writer, clock clock.PassiveClock) *ProgressLine {
	return &ProgressLine{terminal: terminal, clock: clock}
}

// Show draws the line again, unless it has only just done so for the same step.
func (l *ProgressLine) Show(p plan.Progress) {
	if p.Step == l.step && l.clock.Since(l.drawn) < redrawEvery {
		return
	}
	l.step, l.drawn = p.Step, l.clock.Now()
	text := p.Step
	if p.Total > 0 {
		text += fmt.Sprintf(": %d of %d", p.Done, p.Total)
	}
	fmt.Fprint(l.terminal, eraseLine+text)
}

// Erase leaves the terminal as it was, for the plan or an error.
func (l *ProgressLine) Erase() {
	if l.step != "" {
		l.step = ""
		fmt.Fprint(l.terminal, eraseLine)
	}
}
