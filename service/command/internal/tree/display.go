package tree

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/giantswarm/microerror"
	"golang.org/x/term"
)

// NewDisplay returns a function that shows each new picture of a watch. It redraws a terminal;
// elsewhere it prints the table once, and after that the lines that changed.
func (v View) NewDisplay(out io.Writer) func([]Node) error {
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		size := func() (int, int, error) { return term.GetSize(int(file.Fd())) }
		if width, height, err := size(); err == nil && width > 0 && height > 0 {
			return (&screen{out: out, view: v, size: size}).show
		}
	}
	return (&journal{out: out, view: v}).show
}

// NewJSONStream returns a function that prints a watch's picture as one line, unless only what the view hides has changed.
func (v View) NewJSONStream(out io.Writer) func([]Node) error {
	var last string
	return func(roots []Node) error {
		var line strings.Builder
		if err := v.WriteJSON(&line, roots, ""); err != nil || line.String() == last {
			return err
		}
		last = line.String()
		_, err := io.WriteString(out, last)
		return microerror.Mask(err)
	}
}

// screen draws over its last picture, and leaves the text above it alone.
type screen struct {
	out   io.Writer
	view  View
	size  func() (width, height int, err error)
	drawn int
}

func (s *screen) show(clusters []Node) error {
	width, height, err := s.size()
	if err != nil {
		return err
	}
	// The cursor can only come back over lines that neither wrapped nor scrolled away.
	rows := s.view.rows(clusters)
	lines := s.view.table(rows)
	if slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > width }) {
		lines = s.view.narrowTable(rows)
	}
	if room := max(height-2, 1); len(lines) > room+1 {
		lines = append(lines[:room], fmt.Sprintf("… and %d more lines", len(lines)-room))
	}
	for i, line := range lines {
		if letters := []rune(line); len(letters) > width {
			lines[i] = string(letters[:max(width-1, 0)]) + "…"
		}
	}
	if s.drawn > 0 {
		lines[0] = fmt.Sprintf("\x1b[%dF\x1b[J%s", s.drawn, lines[0])
	}
	s.drawn = len(lines)
	return writeLines(s.out, lines)
}

// narrowTable puts what a row waits for on a line below it.
func (v View) narrowTable(rows []row) []string {
	bare := slices.Clone(rows)
	for i := range bare {
		bare[i].Reason, bare[i].Message = "", ""
	}
	columns := v.table(bare)
	margin := strings.Repeat(" ", max(strings.LastIndex(columns[0], "NAME"), 0))
	lines := []string{columns[0]}
	for i, r := range visible(rows) {
		lines = append(lines, columns[i+1])
		if r.wait() != "" {
			lines = append(lines, margin+r.trunk+"   "+r.wait())
		}
	}
	return lines
}

// journal suits logs and pipes.
type journal struct {
	out     io.Writer
	view    View
	started bool
	last    []row
}

func (j *journal) show(clusters []Node) error {
	before := j.last
	j.last = j.view.rows(clusters)
	if !j.started {
		j.started = true
		return writeLines(j.out, j.view.table(j.last))
	}
	if lines := j.changes(before, j.last); len(lines) > 0 {
		return writeLines(j.out, lines)
	}
	return nil
}

// changes includes the change by which a row becomes hidden, so that a problem is seen to end.
func (j *journal) changes(before, after []row) (lines []string) {
	earlier := map[key]row{}
	for _, r := range before {
		earlier[r.key()] = r
	}
	for _, r := range after {
		was, known := earlier[r.key()]
		delete(earlier, r.key())
		if shown := !r.hidden || (known && !was.hidden); shown && j.line(r) != j.line(was) {
			lines = append(lines, j.line(r))
		}
	}
	for _, r := range visible(before) {
		if _, gone := earlier[r.key()]; gone && r.State != Gone && r.State != Missing {
			lines = append(lines, j.line(row{Node: Node{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, State: Gone}}))
		}
	}
	return lines
}

// line has fixed columns and no branch, so that it changes only when its own object does.
func (j *journal) line(r row) string {
	line := fmt.Sprintf("%-32s  %-11s  %-8s  %-30s  ", r.name(), r.State, oneLine(r.Version), oneLine(r.Progress))
	if j.view.Namespace == "" {
		line = fmt.Sprintf("%-12s  %s", r.Namespace, line)
	}
	if j.view.Wide {
		for _, c := range wideColumns {
			line += fmt.Sprintf("%-20s  ", c.cell(r))
		}
	}
	return strings.TrimRight(line+r.wait(), " ")
}
