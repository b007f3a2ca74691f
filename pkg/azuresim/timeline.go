package azuresim

import (
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

// Span is the time that Azure took over an operation on a resource, or that a machine took to boot.
type Span struct {
	// ID is the resource's.
	ID           string
	Boot         bool
	Began, Ended time.Time
}

// Timeline returns the operations and boots that have ended, in that order, up to the latest million.
func (s *Simulator) Timeline() []Span {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	return slices.Clone(s.journal.spans)
}

func (j *journal) ended(span Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	span.Ended = time.Now()
	j.spans = append(j.spans[max(0, len(j.spans)+1-journalLength):], span)
}

// timedHost notes each boot in the journal.
type timedHost struct {
	fabric.Host
	journal *journal
}

func (h timedHost) PowerOn(m fabric.Machine) fabric.Guest {
	span := Span{ID: m.ID, Boot: true, Began: time.Now()}
	m.Booted = func() { h.journal.ended(span) }
	return h.Host.PowerOn(m)
}
