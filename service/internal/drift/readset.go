package drift

import "slices"

// ReadSet is what one reconcile has read outside the management cluster. A nil ReadSet keeps nothing.
type ReadSet struct {
	// fingerprints are worked out only for the few reconciles that end in rest.
	fingerprints []func() Fingerprint
	awaited      []Fingerprint
	invalid      bool
}

// Add adds a read.
func (t *ReadSet) Add(fingerprint func() Fingerprint) {
	if t != nil && !t.invalid {
		t.fingerprints = append(t.fingerprints, fingerprint)
	}
}

// Await adds a read that costs no budget to repeat, and whose change may end a wait.
func (t *ReadSet) Await(fingerprint Fingerprint) {
	if t != nil {
		t.awaited = append(t.awaited, fingerprint)
		t.Add(func() Fingerprint { return fingerprint })
	}
}

// Invalidate says that the reconcile has changed something, or has read what no source shows.
func (t *ReadSet) Invalidate() {
	if t != nil {
		t.fingerprints, t.invalid = nil, true
	}
}

// Fingerprints returns all that was read, and reports whether the next reconcile would do nothing while that holds.
func (t *ReadSet) Fingerprints() (fingerprints []Fingerprint, whole bool) {
	for _, fingerprint := range t.fingerprints {
		if m := fingerprint(); !slices.Contains(fingerprints, m) {
			fingerprints = append(fingerprints, m)
		}
	}
	return fingerprints, !t.invalid
}

// Awaited returns what Await was given.
func (t *ReadSet) Awaited() []Fingerprint { return t.awaited }
