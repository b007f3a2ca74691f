package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// hashOf digests a model. It skips fields that are not set, so a release that adds one changes no hash.
func hashOf[M any](m M) string {
	digest := sha256.Sum256(appendValue(make([]byte, 0, 2048), reflect.ValueOf(m)))
	return hex.EncodeToString(digest[:8])
}

func appendValue(text []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			text = appendValue(text, v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if value := v.Field(i); !value.IsZero() {
				text = appendMember(text, v.Type().Field(i).Name, value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			text = appendMember(text, strconv.Itoa(i), v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			text = appendMember(text, strconv.Quote(fmt.Sprint(key)), v.MapIndex(key))
		}
	default:
		text = fmt.Appendf(text, "%#v", v)
	}
	return text
}

func appendMember(text []byte, name string, v reflect.Value) []byte {
	return append(appendValue(append(append(text, name...), '{'), v), '}')
}
