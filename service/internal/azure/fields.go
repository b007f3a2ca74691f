package azure

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// The SDK's models share no interface, and their JSON methods parse or encode each
// level of nesting again. So they are decoded, merged and compared by reflection.

// isModel reports whether t is one of the SDK's models.
func isModel(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/")
}

// fieldNames are those of a struct, in order. A model's are its JSON keys, but for their case and for a few that the operator never sets.
type fieldNames []string

var fieldNamesByType sync.Map

func fieldsOf(t reflect.Type) fieldNames {
	if known, ok := fieldNamesByType.Load(t); ok {
		return known.(fieldNames) //nolint:forcetypeassert // Nothing else is stored.
	}
	var names fieldNames
	for field := range t.Fields() {
		names = append(names, field.Name)
	}
	fieldNamesByType.Store(t, names)
	return names
}

// in returns the field of a struct that has the name in any case. It is invalid if there is none.
func (names fieldNames) in(v reflect.Value, name string) reflect.Value {
	if i := slices.IndexFunc(names, func(n string) bool { return len(n) == len(name) && strings.EqualFold(n, name) }); i >= 0 {
		return v.Field(i)
	}
	return reflect.Value{}
}

// equal reports whether two values of one type are the same, apart from what is WriteOnly.
func equal(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.IsNil() || equal(a.Elem(), b.Elem()))
	case reflect.Slice:
		return equalLists(a, b)
	case reflect.Map:
		return equalMaps(a, b)
	case reflect.Struct, reflect.Interface:
		if isModel(a.Type()) {
			return equalModels(a, b)
		}
		return reflect.DeepEqual(a.Interface(), b.Interface())
	default:
		return a.Equal(b)
	}
}

func equalModels(a, b reflect.Value) bool {
	for i, name := range fieldsOf(a.Type()) {
		if !equal(a.Field(i), b.Field(i)) && !slices.ContainsFunc(WriteOnly, func(key string) bool { return strings.EqualFold(key, name) }) {
			return false
		}
	}
	return true
}

func equalLists(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.IsNil() != b.IsNil() {
		return false
	}
	for i := range a.Len() {
		if !equal(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func equalMaps(a, b reflect.Value) bool {
	if a.Len() != b.Len() || a.IsNil() != b.IsNil() {
		return false
	}
	for entry := a.MapRange(); entry.Next(); {
		if other := b.MapIndex(entry.Key()); !other.IsValid() || !equal(entry.Value(), other) {
			return false
		}
	}
	return true
}
