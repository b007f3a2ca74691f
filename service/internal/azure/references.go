package azure

import (
	"bytes"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// reference is an ID, in lower case, and the field that holds it as a value or as a key.
type reference struct {
	field string
	to    model.ID
}

// referencesIn returns the IDs in a resource or a deployment, but for those in users' text.
func referencesIn(body []byte) (found []reference) {
	const prefix = "/subscriptions/"
	note := func(field, text []byte) {
		if len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix)) {
			found = append(found, reference{string(field), model.ID(strings.ToLower(string(text)))})
		}
	}
	var walk func(field []byte, v *fastjson.Value)
	walk = func(field []byte, v *fastjson.Value) {
		note(field, v.GetStringBytes())
		for _, item := range v.GetArray() {
			walk(field, item)
		}
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			note(field, key)
			if name := string(key); name != "tags" && name != "description" && name != "parameters" {
				walk(append(append(field, '.'), key...), member)
			}
		})
	}
	parser := parsers.Get()
	defer parsers.Put(parser)
	parsed, _ := parser.ParseBytes(body) // What is no JSON refers to nothing.
	walk(make([]byte, 0, 256), parsed)
	return found
}
