// Package mergepatch makes the JSON merge patches that controller-runtime's MergeFrom does, but encodes only
// the fields that differ. MergeFrom encodes and decodes both objects whole, which costs more than the request.
package mergepatch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// From returns the patch from before to the object that is written, which must have the same type.
func From(before client.Object) client.Patch { return patch{before: before} }

// WithLock is From, for a write that is a conflict if the object has changed since before was read.
func WithLock(before client.Object) client.Patch { return patch{before: before, lock: true} }

type patch struct {
	before client.Object
	lock   bool
}

func (patch) Type() types.PatchType { return types.MergePatchType }

func (p patch) Data(after client.Object) ([]byte, error) {
	if p.lock {
		version := p.before.GetResourceVersion()
		if version == "" || version != after.GetResourceVersion() {
			return nil, errors.New("an optimistic lock needs the same resource version in both objects")
		}
		p.before.SetResourceVersion("")
		defer p.before.SetResourceVersion(version)
	}
	return Between(p.before, after)
}

// Between returns the patch from one value to another. Both must encode as JSON objects.
func Between[V any](before, after V) ([]byte, error) {
	data, err := diff(reflect.ValueOf(before), reflect.ValueOf(after))
	if data == nil && err == nil {
		return []byte("{}"), nil
	}
	return data, err
}

// diff returns nil if the values encode alike.
func diff(before, after reflect.Value) ([]byte, error) {
	if !isPlainStruct(before) || !isPlainStruct(after) {
		return diffEncoded(before, after)
	}
	members, err := appendMembers(nil, reflect.Indirect(before), reflect.Indirect(after))
	if members == nil || err != nil {
		return nil, err
	}
	members[0] = '{'
	return append(members, '}'), nil
}

// appendMembers appends each member of the patch, after a comma.
func appendMembers(members []byte, before, after reflect.Value) (_ []byte, err error) {
	for i := range before.NumField() {
		was, is := before.Field(i), after.Field(i)
		if !was.CanInterface() || reflect.DeepEqual(valueOf(was), valueOf(is)) {
			continue
		}
		field := before.Type().Field(i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		var member []byte
		switch {
		case name == "-":
		case name == "" && field.Anonymous:
			members, err = appendMembers(members, was, is)
		default:
			member, err = diffField(was, is, strings.Split(options, ","))
		}
		if err != nil {
			return nil, err
		}
		if member != nil {
			members = append(append(members, `,"`+cmp.Or(name, field.Name)+`":`...), member...)
		}
	}
	return members, nil
}

func diffField(before, after reflect.Value, options []string) ([]byte, error) {
	switch was, is := !omitted(before, options), !omitted(after, options); {
	case was && is:
		return diff(before, after)
	case was:
		return []byte("null"), nil
	case is:
		return json.Marshal(valueOf(after))
	}
	return nil, nil
}

func diffEncoded(before, after reflect.Value) ([]byte, error) {
	was, errBefore := json.Marshal(valueOf(before))
	is, errAfter := json.Marshal(valueOf(after))
	if err := errors.Join(errBefore, errAfter); err != nil || bytes.Equal(was, is) {
		return nil, err
	}
	if was[0] == '{' && is[0] == '{' {
		return jsonpatch.CreateMergePatch(was, is)
	}
	return is, nil
}

// omitted follows encoding/json.
func omitted(v reflect.Value, options []string) bool {
	if slices.Contains(options, "omitzero") {
		if z, ok := valueOf(v).(interface{ IsZero() bool }); (ok && z.IsZero()) || (!ok && v.IsZero()) {
			return true
		}
	}
	if !slices.Contains(options, "omitempty") || v.Kind() == reflect.Struct {
		return false
	}
	return v.IsZero() || ((v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0)
}

// isPlainStruct reports whether v is, or points to, a struct that is encoded field by field, and embeds only exported ones.
func isPlainStruct(v reflect.Value) bool {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return false
	}
	switch valueOf(v).(type) {
	case json.Marshaler, interface{ MarshalText() ([]byte, error) }:
		return false
	}
	for i := range v.NumField() {
		if v.Type().Field(i).Anonymous && (!v.Field(i).CanInterface() || !isPlainStruct(v.Field(i)) || v.Field(i).Kind() == reflect.Pointer) {
			return false
		}
	}
	return true
}

// valueOf prefers a pointer, which has all the type's methods and spares a copy.
func valueOf(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	return v.Interface()
}
