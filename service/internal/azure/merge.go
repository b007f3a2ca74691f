package azure

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Merge copies into live whatever want sets, and keeps the rest: Azure's defaults, and what others have added.
// Fields are matched by name, and an azcore.NullValue clears one. Items of lists are matched by name, or else
// by ID; a list whose items have neither takes want's length.
func Merge[A, W any](live *A, want W) error {
	return merge("", reflect.ValueOf(live).Elem(), reflect.ValueOf(want))
}

// merge sets live, which is the value of the field or the key name.
func merge(name string, live, want reflect.Value) error {
	if want.Kind() == reflect.Pointer {
		if want.IsNil() || azcore.IsNullValue(want.Interface()) {
			live.SetZero()
			return nil
		}
		want = want.Elem()
	}
	if unchanged(name, reflect.Indirect(live), want) {
		return nil
	}
	if live.Kind() == reflect.Pointer {
		// A pointer to a single value may point into the caller's own data.
		if live.IsNil() || !hasFields(want) {
			live.Set(reflect.New(live.Type().Elem()))
		}
		live = live.Elem()
	}
	return mergeValues(name, live, want)
}

func hasFields(v reflect.Value) bool {
	return v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]()
}

func unchanged(name string, live, want reflect.Value) bool {
	return live.Kind() == reflect.String && want.Kind() == reflect.String && Same(name, live.String(), want.String())
}

func mergeValues(name string, live, want reflect.Value) error {
	switch kind := live.Kind(); {
	case kind != want.Kind():
		return fmt.Errorf("cannot merge %s: a %s is no %s", name, want.Type(), live.Type())
	case hasFields(live):
		return mergeFields(live, want)
	case kind == reflect.Slice:
		return mergeLists(live, want)
	case kind == reflect.Map:
		return mergeMaps(live, want)
	case kind == reflect.Interface: // Free-form JSON, such as an extension's settings, is replaced as a whole.
		copied := treeOf(want.Interface())
		live.Set(reflect.ValueOf(&copied).Elem())
	case kind == reflect.String:
		live.SetString(want.String())
	default:
		live.Set(want.Convert(live.Type()))
	}
	return nil
}

func mergeFields(live, want reflect.Value) (err error) {
	fields := fieldsOf(live.Type())
	for i, name := range fieldsOf(want.Type()) {
		if value := want.Field(i); !value.IsZero() {
			if field := fields.in(live, name); field.IsValid() {
				err = cmp.Or(err, merge(name, field, value))
			}
		}
	}
	return err
}

func mergeMaps(live, want reflect.Value) (err error) {
	had := live.MapKeys()
	if live.IsNil() {
		live.Set(reflect.MakeMap(live.Type()))
	}
	value := reflect.New(live.Type().Elem()).Elem()
	for entry := want.MapRange(); entry.Next(); {
		key := entry.Key()
		value.SetZero()
		// Names of tags, and IDs used as keys, ignore case.
		for _, spelled := range had {
			if strings.EqualFold(spelled.String(), key.String()) {
				key = spelled
				value.Set(live.MapIndex(key))
			}
		}
		err = cmp.Or(err, merge(key.String(), value, entry.Value()))
		live.SetMapIndex(key, value)
	}
	return err
}

func mergeLists(live, want reflect.Value) (err error) {
	if live.IsNil() {
		live.Set(reflect.MakeSlice(live.Type(), 0, want.Len()))
	}
	if want.Len() > 0 && identifier(want.Index(0)) == "" {
		return mergeByPosition(live, want)
	}
	for i := range want.Len() {
		at := indexOf(live, want.Index(i))
		if at == live.Len() {
			live.Set(reflect.Append(live, reflect.Zero(live.Type().Elem())))
		}
		err = cmp.Or(err, merge("", live.Index(at), want.Index(i)))
	}
	return err
}

func mergeByPosition(live, want reflect.Value) (err error) {
	if live.Type() == want.Type() && live.Len() == want.Len() && containsAll(live, want) && containsAll(want, live) {
		return nil // Azure does not keep the order of zones or prefixes.
	}
	merged := reflect.MakeSlice(live.Type(), want.Len(), want.Len())
	reflect.Copy(merged, live)
	live.Set(merged)
	for i := range want.Len() {
		err = cmp.Or(err, merge("", live.Index(i), want.Index(i)))
	}
	return err
}

func containsAll(items, wanted reflect.Value) bool {
	for i := range wanted.Len() {
		found := false
		for j := range items.Len() {
			found = found || equal(items.Index(j), wanted.Index(i))
		}
		if !found {
			return false
		}
	}
	return true
}

// identifier returns the field that tells an item of a list from the others, if it has one.
func identifier(item reflect.Value) string {
	for _, field := range []string{"Name", "ID"} {
		if textOf(item, field) != "" {
			return field
		}
	}
	return ""
}

// indexOf returns where a list has the item with want's identifier, or else its length.
func indexOf(list, want reflect.Value) int {
	if field := identifier(want); field != "" {
		for i := range list.Len() {
			if strings.EqualFold(textOf(list.Index(i), field), textOf(want, field)) {
				return i
			}
		}
	}
	return list.Len()
}

func textOf(item reflect.Value, field string) string {
	if item = reflect.Indirect(item); item.Kind() == reflect.Struct {
		if text := reflect.Indirect(fieldsOf(item.Type()).in(item, field)); text.Kind() == reflect.String {
			return text.String()
		}
	}
	return ""
}

// Same reports whether Azure takes two values of a property for the same.
func Same(key, a, b string) bool {
	if a != b && strings.EqualFold(key, "location") {
		return model.NormalLocation(a) == model.NormalLocation(b)
	}
	return a == b || (strings.EqualFold(a, b) && (strings.EqualFold(key, "name") || resourceID.MatchString(a)))
}

var resourceID = regexp.MustCompile(`(?i)^/(subscriptions|providers|communityGalleries|sharedGalleries)/`)

// setTags replaces the tags that one of the SDK's models has.
func setTags[A any](a *A, tags map[string]*string) {
	reflect.ValueOf(a).Elem().FieldByName("Tags").Set(reflect.ValueOf(tags))
}
