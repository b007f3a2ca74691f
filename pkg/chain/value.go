package chain

// Value is something that one resource observes and a later one needs. Its
// zero value is not known yet.
type Value[V any] struct {
	value V
	known bool
}

// Set makes the value known.
func (v *Value[V]) Set(value V) { v.value, v.known = value, true }

// Get returns the value, or a pending outcome while it is not known. The
// resource that failed to set it has already said why.
func (v *Value[V]) Get() (V, error) {
	if !v.known {
		return v.value, Pending("Waiting", "waiting for an earlier step").UntilWoken()
	}
	return v.value, nil
}

// Lookup returns the value and whether it is known.
func (v *Value[V]) Lookup() (V, bool) { return v.value, v.known }
