package azure

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/valyala/fastjson"
)

var parsers fastjson.ParserPool

// decode reads JSON into a new A, which shares nothing with any other. No JSON gives an empty one.
func decode[A any](body []byte) (a *A, err error) {
	a = new(A)
	switch v := reflect.ValueOf(a).Elem(); {
	case len(body) == 0:
	case isModel(v.Type()):
		err = decodeModel(v, body)
	default:
		err = json.Unmarshal(body, a)
	}
	if err != nil {
		return nil, microerror.Mask(fmt.Errorf("reading Azure's reply: %w", err))
	}
	return a, nil
}

// decodeModel gives the result of a model's UnmarshalJSON, and parses the body only once.
func decodeModel(v reflect.Value, body []byte) error {
	parser := parsers.Get()
	defer parsers.Put(parser)
	if parsed, err := parser.ParseBytes(body); err == nil && fill(v, parsed) {
		return nil
	}
	v.SetZero()
	return json.Unmarshal(body, v.Addr().Interface()) // The SDK says what is wrong.
}

// fill sets v from JSON. It reports false for a value that is not plainly one of v's type.
func fill(v reflect.Value, from *fastjson.Value) bool {
	if from.Type() == fastjson.TypeNull {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), from)
	case reflect.Slice:
		return fillList(v, from)
	case reflect.Map:
		return fillMap(v, from)
	case reflect.Struct:
		if t, ok := v.Addr().Interface().(*time.Time); ok {
			return t.UnmarshalText(from.GetStringBytes()) == nil
		}
		return fillModel(v, from)
	case reflect.String:
		v.SetString(string(from.GetStringBytes()))
		return from.Type() == fastjson.TypeString
	case reflect.Bool:
		b, err := from.Bool()
		v.SetBool(b)
		return err == nil
	case reflect.Int32, reflect.Int64:
		n, err := from.Int64()
		v.SetInt(n)
		return err == nil && !v.OverflowInt(n)
	default:
		return false
	}
}

func fillList(v reflect.Value, from *fastjson.Value) bool {
	items, err := from.Array()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if !fill(v.Index(i), item) {
			return false
		}
	}
	return err == nil
}

func fillMap(v reflect.Value, from *fastjson.Value) bool {
	members, err := from.Object()
	ok := err == nil
	v.Set(reflect.MakeMap(v.Type()))
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	members.Visit(func(name []byte, member *fastjson.Value) {
		key.SetString(string(name))
		value.SetZero()
		ok = ok && fill(value, member)
		v.SetMapIndex(key, value)
	})
	return ok
}

// fillModel hands the SDK each member that has no field of its name, or that fill cannot read.
func fillModel(v reflect.Value, from *fastjson.Value) bool {
	members, err := from.Object()
	ok, fields := err == nil, fieldsOf(v.Type())
	members.Visit(func(name []byte, member *fastjson.Value) {
		if field := fields.in(v, string(name)); field.IsValid() {
			if fill(field, member) {
				return
			}
			field.SetZero()
		}
		alone := fmt.Appendf(nil, "{%q:%s}", name, member)
		ok = ok && json.Unmarshal(alone, v.Addr().Interface()) == nil
	})
	return ok
}

func encode[A any](a A) []byte {
	body, err := json.Marshal(a)
	if err != nil {
		panic(fmt.Sprintf("%T is not a model of the SDK's: %v", a, err))
	}
	return body
}
