package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// hashOf digests a model. It skips fields that are not set, so a release that adds one changes no hash.
func hashOf[M any](m M) string {
	digest := sha256.New()
	writeValue(digest, reflect.ValueOf(m))
	return hex.EncodeToString(digest.Sum(nil)[:8])
}

func writeValue(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			writeValue(w, v.Elem())
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				writeMember(w, field.Name, value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			writeMember(w, strconv.Itoa(i), v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			writeMember(w, strconv.Quote(fmt.Sprint(key)), v.MapIndex(key))
		}
	default:
		fmt.Fprintf(w, "%#v", v)
	}
}

func writeMember(w io.Writer, name string, v reflect.Value) {
	fmt.Fprintf(w, "%s{", name)
	writeValue(w, v)
	fmt.Fprint(w, "}")
}
