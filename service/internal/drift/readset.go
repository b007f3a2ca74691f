package drift

import "slices"

// ReadSet is what one reconcile has read outside the management cluster. A nil ReadSet keeps nothing.
type ReadSet struct {
	// fingerprints are computed only for the few reconciles after which the object is idle.
	fingerprints []func() Fingerprint
	awaited      []Fingerprint
	invalid      bool
}

// Add adds a read.
func (r *ReadSet) Add(fingerprint func() Fingerprint) {
	if r != nil && !r.invalid {
		r.fingerprints = append(r.fingerprints, fingerprint)
	}
}

// Await adds a read that costs no budget to repeat, and whose change may end a wait.
func (r *ReadSet) Await(fingerprint Fingerprint) {
	if r != nil {
		r.awaited = append(r.awaited, fingerprint)
		r.Add(func() Fingerprint { return fingerprint })
	}
}

// Invalidate says that the reconcile has changed something, or has read what no source shows.
func (r *ReadSet) Invalidate() {
	if r != nil {
		r.fingerprints, r.invalid = nil, true
	}
}

// Fingerprints returns all that was read, and reports whether the next reconcile would do nothing while that holds.
func (r *ReadSet) Fingerprints() (fingerprints []Fingerprint, complete bool) {
	for _, fingerprint := range r.fingerprints {
		if f := fingerprint(); !slices.Contains(fingerprints, f) {
			fingerprints = append(fingerprints, f)
		}
	}
	return fingerprints, !r.invalid
}

// Awaited returns what Await was given.
func (r *ReadSet) Awaited() []Fingerprint { return r.awaited }
