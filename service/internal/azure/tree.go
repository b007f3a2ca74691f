package azure

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A write is described, and a template is built, from the JSON of the SDK's models.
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
