package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Version is that of the stored format. A release may add fields without raising it, since earlier
// releases keep the fields that they do not know. Format 1 was annotations.
const Version = 2

// Value is something that can be stored.
type Value interface{ Validate() error }

// Document is a value as it is stored: JSON with a version, and any fields that a later release added.
type Document[V Value] struct{ text []byte }

// Parse checks stored JSON.
func Parse[V Value](text []byte) (Document[V], error) {
	var header struct{ Version int }
	if err := json.Unmarshal(text, &header); err != nil {
		return Document[V]{}, err
	}
	if header.Version != Version {
		return Document[V]{}, fmt.Errorf("it has the format version %d, and this release reads %d", header.Version, Version)
	}
	var value V
	if err := json.Unmarshal(text, &value); err != nil {
		return Document[V]{}, err
	}
	return Document[V]{text}, value.Validate()
}

// Value returns a copy of the value, which is zero for the zero Document.
func (d Document[V]) Value() (value V) {
	if d.text != nil {
		utilruntime.Must(json.Unmarshal(d.text, &value)) // Parse has decoded it before.
	}
	return value
}

// Bytes returns what to store.
func (d Document[V]) Bytes() []byte { return d.text }

// Edit returns the document after a change of its value. Only what changed is patched into the
// stored JSON, so unknown fields stay, unless they are in a list that changed.
func (d Document[V]) Edit(change func(*V)) (Document[V], error) {
	value := d.Value()
	before, errBefore := json.Marshal(value)
	change(&value)
	after, errAfter := json.Marshal(value)
	if err := errors.Join(errBefore, errAfter, value.Validate()); err != nil || bytes.Equal(before, after) {
		return d, microerror.Mask(err)
	}
	text := d.text
	if text == nil {
		text, before = fmt.Appendf(nil, `{"version":%d}`, Version), []byte("{}")
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err != nil {
		return d, microerror.Mask(err)
	}
	return Document[V]{text}, nil
}

// Equal reports whether both would be stored alike.
func (d Document[V]) Equal(other Document[V]) bool { return bytes.Equal(d.text, other.text) }
