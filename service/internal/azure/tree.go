package azure

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The SDK's models share no interface, so they are merged and compared as
// decoded JSON. That untyped form does not leave this file.
type (
	tree   = any
	object = map[string]any
	array  = []any
)

func treeOf[A any](a A) tree { return treeIn(encode(a)) }

func treeIn(encoded []byte) (t tree) {
	_ = json.Unmarshal(encoded, &t) // What is no JSON has no tree.
	return t
}

// Merge sets in live whatever want sets, and keeps the rest: Azure's defaults,
// and what others have added. Items of lists are matched by name, or else by
// ID; a list whose items have neither takes want's length.
func Merge[A, W any](live *A, want W) error {
	// The SDK's models are slow to encode and slower to decode, and most merges change nothing.
	wanted := encode(want)
	if string(wanted) == "{}" {
		return nil
	}
	before := encode(live)
	after := encode(merge("", treeIn(before), treeIn(wanted)))
	if bytes.Equal(before, after) {
		return nil
	}
	merged, err := decode[A](after)
	if err == nil {
		*live = *merged
	}
	return err
}

func merge(key string, live, want tree) tree {
	switch w := want.(type) {
	case object:
		l, _ := live.(object)
		if l == nil {
			l = object{}
		}
		for k, v := range w {
			k = spelledAsIn(l, k)
			l[k] = merge(k, l[k], v)
		}
		return l
	case array:
		l, _ := live.(array)
		return mergeArrays(l, w)
	case string:
		if l, ok := live.(string); ok && Same(key, l, w) {
			return l
		}
	}
	return want
}

func mergeArrays(live, want array) array {
	if len(want) == 0 {
		return append(array{}, live...)
	}
	if identify(want[0]) == "" {
		if len(live) == len(want) && containsAll(live, want) && containsAll(want, live) {
			return live // Azure does not keep the order of zones or prefixes.
		}
		merged := make(array, len(want))
		copy(merged, live)
		for i := range want {
			merged[i] = merge("", merged[i], want[i])
		}
		return merged
	}
	for _, w := range want {
		if i := slices.IndexFunc(live, func(l tree) bool { return matches(l, w) }); i >= 0 {
			live[i] = merge("", live[i], w)
		} else {
			live = append(live, w)
		}
	}
	return live
}

func containsAll(items, wanted array) bool {
	for _, w := range wanted {
		if !slices.ContainsFunc(items, func(i tree) bool { return reflect.DeepEqual(i, w) }) {
			return false
		}
	}
	return true
}

// identify returns the key that tells an item of a list from the others, if it has one.
func identify(item tree) string {
	o, _ := item.(object)
	for _, key := range []string{"name", "id"} {
		if _, ok := o[key].(string); ok {
			return key
		}
	}
	return ""
}

func matches(live, want tree) bool {
	key := identify(want)
	l, _ := live.(object)
	w, _ := want.(object)
	return strings.EqualFold(fmt.Sprint(l[key]), fmt.Sprint(w[key]))
}

// spelledAsIn returns o's spelling of key. Names of tags, and IDs used as keys, ignore case.
func spelledAsIn(o object, key string) string {
	for k := range o {
		if strings.EqualFold(k, key) {
			return k
		}
	}
	return key
}

// Same reports whether Azure takes two values of a property for the same.
func Same(key, a, b string) bool {
	if key == "location" {
		return model.NormalLocation(a) == model.NormalLocation(b)
	}
	return a == b || (strings.EqualFold(a, b) && (key == "name" || resourceID.MatchString(a)))
}

var resourceID = regexp.MustCompile(`(?i)^/(subscriptions|providers|communityGalleries|sharedGalleries)/`)

// mapStrings replaces each string value in t by f's result.
func mapStrings(t tree, f func(string) string) tree {
	switch v := t.(type) {
	case object:
		for key := range v {
			v[key] = mapStrings(v[key], f)
		}
	case array:
		for i := range v {
			v[i] = mapStrings(v[i], f)
		}
	case string:
		return f(v)
	}
	return t
}

// WriteOnly properties are never returned, so they cannot be compared. Whoever
// sends one keeps a hash of it in a tag, or sends it only to create.
var WriteOnly = []string{"customData", "adminPassword", "administratorLoginPassword"}

type change struct {
	Path string
	To   tree
}

type changes []change

func diff(path string, before, after tree) (found changes) {
	b, wasObject := before.(object)
	a, isObject := after.(object)
	if wasObject && isObject {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			if !slices.Contains(WriteOnly, key) {
				found = append(found, diff(strings.TrimPrefix(path+"."+key, "."), b[key], a[key])...)
			}
		}
		return found
	}
	was, _ := before.(array)
	if is, ok := after.(array); ok && len(was) == len(is) {
		for i := range is {
			found = append(found, diff(fmt.Sprintf("%s[%d]", path, i), was[i], is[i])...)
		}
		return found
	}
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return changes{{Path: path, To: after}}
}

func (cs changes) paths() []string {
	paths := make([]string, len(cs))
	for i, c := range cs {
		paths[i] = c.Path
	}
	return paths
}

func (cs changes) digest() string {
	if len(cs) == 0 {
		return ""
	}
	return digest(encode(cs))
}

func digest(b []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(b)) }

// setTags replaces the tags that one of the SDK's models has.
func setTags[A any](a *A, has map[string]string, tags map[string]*string) error {
	if maps.EqualFunc(has, tags, func(is string, wanted *string) bool { return is == *wanted }) {
		return nil
	}
	t, _ := treeOf(a).(object)
	t["tags"] = tags
	tagged, err := decode[A](encode(t))
	if err == nil {
		*a = *tagged
	}
	return err
}

// reference is an ID, in lower case, and the field that holds it as a value or as a key.
type reference struct {
	field string
	to    model.ID
}

// referencesIn returns the IDs in a resource or a deployment, but for those in users' text.
func referencesIn(body []byte) (found []reference) {
	var walk func(field string, t tree)
	walk = func(field string, t tree) {
		switch v := t.(type) {
		case string:
			if id := strings.ToLower(v); strings.HasPrefix(id, "/subscriptions/") {
				found = append(found, reference{field, model.ID(id)})
			}
		case array:
			for _, item := range v {
				walk(field, item)
			}
		case object:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(field, key)
				if key != "tags" && key != "description" && key != "parameters" {
					walk(field+"."+key, v[key])
				}
			}
		}
	}
	walk("", treeIn(body))
	return found
}
