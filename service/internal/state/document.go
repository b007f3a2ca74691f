package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/pkg/mergepatch"
)

// Version is that of the stored format. A release may add fields without raising it, since earlier
// releases keep the fields that they do not know. Format 1 was annotations.
const Version = 2

// Value is something that can be stored.
type Value interface{ Validate() error }

// Document is a value as it is stored: JSON with a version, and any fields that a later release added.
type Document[V Value] struct {
	text []byte
	// value is what text decodes to, or nil without text. It is never changed.
	value *V
}

// Parse checks stored JSON.
func Parse[V Value](text []byte) (Document[V], error) {
	var header struct{ Version int }
	if err := json.Unmarshal(text, &header); err != nil {
		return Document[V]{}, err
	}
	if header.Version != Version {
		return Document[V]{}, fmt.Errorf("it has the format version %d, and this release reads %d", header.Version, Version)
	}
	return decode[V](text)
}

func decode[V Value](text []byte) (Document[V], error) {
	value := new(V)
	if err := json.Unmarshal(text, value); err != nil {
		return Document[V]{}, err
	}
	return Document[V]{text, value}, (*value).Validate()
}

// Value returns a copy of the value, which is zero for the zero Document.
func (d Document[V]) Value() (value V) {
	if d.value != nil {
		value = *d.value
		unshare(reflect.ValueOf(&value).Elem())
	}
	return value
}

// Shared is Value without the copy. What it returns must not be changed.
func (d Document[V]) Shared() *V {
	if d.value == nil {
		return new(V)
	}
	return d.value
}

// Bytes returns what to store.
func (d Document[V]) Bytes() []byte { return d.text }

// Edit returns the document after a change of its value. Only what changed is patched into the
// stored JSON, so unknown fields stay, unless they are in a list that changed.
func (d Document[V]) Edit(change func(*V)) (Document[V], error) {
	value := d.Value()
	change(&value)
	patch, err := mergepatch.Between(d.Shared(), &value)
	if err := errors.Join(err, value.Validate()); err != nil || string(patch) == "{}" {
		return d, microerror.Mask(err)
	}
	text := d.text
	if text == nil {
		text = fmt.Appendf(nil, `{"version":%d}`, Version)
		patch, err = json.Marshal(&value)
	}
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err != nil {
		return d, microerror.Mask(err)
	}
	return decode[V](text) // JSON loses some of a value, such as the fractions of a second.
}

// Equal reports whether both would be stored alike.
func (d Document[V]) Equal(other Document[V]) bool { return bytes.Equal(d.text, other.text) }
