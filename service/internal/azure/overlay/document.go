package overlay

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// document is the JSON of a resource of any type. It does not leave this package.
// A path into it is the names of properties, joined by periods.
type document map[string]any

func decode(body []byte) (document, error) {
	d := document{}
	if len(body) == 0 {
		return d, nil
	}
	return d, microerror.Mask(json.Unmarshal(body, &d))
}

func (d document) encode() []byte {
	body, _ := json.Marshal(d) //nolint:errchkjson // What was decoded encodes.
	return body
}

func (d document) clone() document { return runtime.DeepCopyJSON(d) }

func (d document) at(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(d, strings.Split(path, ".")...)
	return value
}

// text returns a scalar as text, or "" if there is none.
func (d document) text(path string) string {
	switch value := d.at(path).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return fmt.Sprint(value)
	}
}

func (d document) number(path string) int {
	n, _ := d.at(path).(float64)
	return int(n)
}

// part returns an object within d, and not a copy of it.
func (d document) part(path string) document {
	part, _ := d.at(path).(map[string]any)
	return part
}

// items returns the objects of a list within d, and not copies of them.
func (d document) items(path string) (items []document) {
	list, _ := d.at(path).([]any)
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			items = append(items, object)
		}
	}
	return items
}

// set stores a value of a type that decoding JSON gives.
func (d document) set(path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		d[name] = value
		return
	}
	if d.part(name) == nil {
		d[name] = map[string]any{}
	}
	d.part(name).set(rest, value)
}

func (d document) setItems(path string, items []document) {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = map[string]any(item)
	}
	d.set(path, list)
}

func (d document) id() model.ID { return model.ID(d.text("id")) }

// tag returns one of the operator's tags, named without their prefix.
func (d document) tag(name string) string {
	for n, value := range d.part("tags") {
		if strings.EqualFold(n, model.TagPrefix+name) {
			return fmt.Sprint(value)
		}
	}
	return ""
}

func (d document) owner() azure.Owner {
	return azure.Owner{Installation: d.tag("installation"), Kind: d.tag("kind"), Namespace: d.tag("namespace"), Name: d.tag("name")}
}

// isResource tells the ID of a resource from that of a collection, a view or an action.
func isResource(id model.ID) bool { return strings.Count(string(id), "/")%2 == 0 }

// holder returns an ID without its last segment.
func holder(id model.ID) model.ID { return id[:max(0, len(id)-len(id.Name())-1)] }

func isRoot(id model.ID, t model.Type) bool { return id.Is(t) && id.Root().Equal(id) }
