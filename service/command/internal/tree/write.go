package tree

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/giantswarm/microerror"
)

// row is a node as a line of text.
type row struct {
	Node
	branch, trunk string // What the tree draws before this line, and below it.
	// hidden says that the view leaves it out.
	hidden bool
}

func (r row) name() string { return oneLine(r.Kind + "/" + r.Name) }

func (r row) wait() string { return oneLine(cmp.Or(r.Message, r.Reason)) }

type column struct {
	header string
	cell   func(row) string
}

// columns returns those of a table. The last, which is the longest, is there only if a row waits for something.
func (v View) columns(rows []row) (columns []column) {
	if v.Namespace == "" {
		columns = append(columns, column{"NAMESPACE", func(r row) string { return r.Namespace }})
	}
	columns = append(columns,
		column{"NAME", func(r row) string { return r.branch + r.name() }},
		column{"STATE", func(r row) string { return string(r.State) }},
		column{"VERSION", func(r row) string { return oneLine(r.Version) }},
		column{"PROGRESS", func(r row) string { return oneLine(r.Progress) }},
	)
	if v.Wide {
		columns = append(columns, wideColumns...)
	}
	if slices.ContainsFunc(rows, func(r row) bool { return r.wait() != "" }) {
		columns = append(columns, column{"WAITING FOR", row.wait})
	}
	return columns
}

var wideColumns = []column{
	{"LOCATION", func(r row) string { return oneLine(r.Location) }},
	{"WAVE", func(r row) string { return oneLine(r.Wave) }},
	{"MACHINES", func(r row) string { return oneLine(r.Machines) }},
	{"REASON", func(r row) string { return oneLine(r.Reason) }},
}

// WriteJSON writes whole trees as one JSON array, on one line if indent is empty.
func (v View) WriteJSON(out io.Writer, roots []Node, indent string) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	return microerror.Mask(encoder.Encode(slices.DeleteFunc(slices.Clone(roots), v.hides)))
}

// WriteText writes trees as a table.
func (v View) WriteText(out io.Writer, roots []Node) error {
	return writeLines(out, v.table(v.rows(roots)))
}

func writeLines(out io.Writer, lines []string) error {
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return microerror.Mask(err)
}

// table returns a header and a line for each row that is not hidden, or one line that says why there is none.
func (v View) table(all []row) []string {
	rows := visible(all)
	if len(all) == 0 {
		return []string{v.Nothing()}
	} else if len(rows) == 0 {
		return []string{"no problems in " + v.where()}
	}
	var text strings.Builder
	columns, aligned := v.columns(rows), tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, c := range columns {
		fmt.Fprint(aligned, c.header, "\t")
	}
	for _, r := range rows {
		fmt.Fprintln(aligned)
		for _, c := range columns {
			fmt.Fprint(aligned, c.cell(r), "\t")
		}
	}
	aligned.Flush()

	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

func visible(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.hidden })
}

// rows returns one for each node, whether or not the view shows it.
func (v View) rows(roots []Node) []row {
	var all []row
	var add func(r row, hideChildren bool)
	add = func(r row, hideChildren bool) {
		all = append(all, r)
		for i, child := range r.Children {
			branch, trunk := "├─ ", "│  "
			if i == len(r.Children)-1 {
				branch, trunk = "└─ ", "   "
			}
			add(row{child, r.trunk + branch, r.trunk + trunk, hideChildren}, hideChildren)
		}
	}
	for _, root := range roots {
		add(row{Node: root, hidden: v.hides(root)}, v.hides(root) || v.collapses(root))
	}
	return all
}

// oneLine keeps other people's text from breaking the table or driving the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
