package resourceset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	utilresource "sigs.k8s.io/cluster-api/util/resource"
	"sigs.k8s.io/yaml"
)

// parse returns the objects in one value of a ConfigMap or a Secret, in the order in which Cluster API
// creates them. Its errors quote nothing, unlike those of the parsers.
func parse(text []byte) ([]unstructured.Unstructured, error) {
	var objects []unstructured.Unstructured
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for n := 1; ; n++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return utilresource.SortForCreate(objects), nil
		}
		if err == nil && !json.Valid(document) {
			document, err = yaml.YAMLToJSON(document)
		}
		var content any
		if err != nil || utiljson.Unmarshal(document, &content) != nil {
			return nil, fmt.Errorf("document %d is neither YAML nor JSON", n)
		}
		var ok bool
		if objects, ok = appendObjects(objects, content); !ok {
			return nil, fmt.Errorf("document %d has something that is no object with apiVersion, kind and metadata.name", n)
		}
	}
}

// appendObjects adds an object, or those of an array or a List, and reports whether all are complete.
func appendObjects(objects []unstructured.Unstructured, content any) (_ []unstructured.Unstructured, ok bool) {
	switch c := content.(type) {
	case nil:
		return objects, true
	case []any:
		for _, item := range c {
			if objects, ok = appendObjects(objects, item); !ok {
				return nil, false
			}
		}
		return objects, true
	case map[string]any:
		obj := unstructured.Unstructured{Object: c}
		if obj.IsList() && obj.GetName() == "" {
			return appendObjects(objects, c["items"])
		}
		kind := obj.GroupVersionKind()
		return append(objects, obj), kind.Version != "" && kind.Kind != "" && obj.GetName() != ""
	}
	return nil, false
}
