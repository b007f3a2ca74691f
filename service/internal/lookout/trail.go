package lookout

import "slices"

// Trail is what one pass has read outside the management cluster. A nil Trail keeps nothing.
type Trail struct {
	// marks are worked out only for the few passes that end in rest.
	marks   []func() Mark
	awaited []Mark
	spoiled bool
}

// Note adds a read.
func (t *Trail) Note(mark func() Mark) {
	if t != nil && !t.spoiled {
		t.marks = append(t.marks, mark)
	}
}

// Await adds a read that costs no budget to repeat, and whose change may end a wait.
func (t *Trail) Await(mark Mark) {
	if t != nil {
		t.awaited = append(t.awaited, mark)
		t.Note(func() Mark { return mark })
	}
}

// Spoil says that the pass has changed something, or has read what no source shows.
func (t *Trail) Spoil() {
	if t != nil {
		t.marks, t.spoiled = nil, true
	}
}

// Marks returns all that was read, and reports whether the next pass would do nothing while that holds.
func (t *Trail) Marks() (marks []Mark, whole bool) {
	for _, mark := range t.marks {
		if m := mark(); !slices.Contains(marks, m) {
			marks = append(marks, m)
		}
	}
	return marks, !t.spoiled
}

// Awaited returns what Await was given.
func (t *Trail) Awaited() []Mark { return t.awaited }
