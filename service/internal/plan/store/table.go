package store

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The fields that every kind is indexed by, beside its name.
const (
	namespaceField = "metadata.namespace"
	labelsField    = "metadata.labels"
)

// table holds the objects of one kind. A stored object is replaced, and never changed.
type table struct {
	kind    schema.GroupVersionKind
	goType  reflect.Type
	objects map[client.ObjectKey]client.Object
	fields  map[string]client.IndexerFunc
	index   map[term]sets.Set[client.ObjectKey]
}

// term is a value of a field.
type term struct{ field, value string }

func newTable(kind schema.GroupVersionKind, goType reflect.Type) *table {
	return &table{
		kind: kind, goType: goType, objects: map[client.ObjectKey]client.Object{}, index: map[term]sets.Set[client.ObjectKey]{},
		fields: map[string]client.IndexerFunc{
			namespaceField:         func(obj client.Object) []string { return []string{obj.GetNamespace(), metav1.NamespaceAll} },
			metav1.ObjectNameField: func(obj client.Object) []string { return []string{obj.GetName()} },
			labelsField: func(obj client.Object) (pairs []string) {
				for name, value := range obj.GetLabels() {
					pairs = append(pairs, name+"="+value)
				}
				return pairs
			},
		},
	}
}

func (t *table) indexField(field string, values client.IndexerFunc) {
	t.fields[field] = values
	for _, obj := range t.objects {
		t.insert(obj)
	}
}

func (t *table) termsOf(obj client.Object) (terms []term) {
	for field, values := range t.fields {
		for _, value := range values(obj) {
			terms = append(terms, term{field, value})
		}
	}
	return terms
}

func (t *table) get(name client.ObjectKey) (client.Object, error) {
	if obj := t.objects[name]; obj != nil {
		return obj, nil
	}
	return nil, apierrors.NewNotFound(t.resource(), name.Name)
}

// put stores an object without its kind, as a typed client returns it.
func (t *table) put(obj client.Object) {
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	obj.SetManagedFields(nil)
	t.remove(client.ObjectKeyFromObject(obj))
	t.insert(obj)
}

func (t *table) insert(obj client.Object) {
	name := client.ObjectKeyFromObject(obj)
	t.objects[name] = obj
	for _, term := range t.termsOf(obj) {
		if t.index[term] == nil {
			t.index[term] = sets.New[client.ObjectKey]()
		}
		t.index[term].Insert(name)
	}
}

func (t *table) remove(name client.ObjectKey) {
	if obj := t.objects[name]; obj != nil {
		for _, term := range t.termsOf(obj) {
			t.index[term].Delete(name)
		}
		delete(t.objects, name)
	}
}

// find returns the objects that a list shows, by namespace and name. It looks only at those that have the list's rarest term.
func (t *table) find(asked *client.ListOptions) (found []client.Object, err error) {
	terms, err := t.required(asked)
	if err != nil {
		return nil, err
	}
	rarest := slices.MinFunc(terms, func(a, b term) int { return cmp.Compare(len(t.index[a]), len(t.index[b])) })
	for name := range t.index[rarest] {
		obj, lacking := t.objects[name], slices.ContainsFunc(terms, func(other term) bool { return !t.index[other].Has(name) })
		if !lacking && (asked.LabelSelector == nil || asked.LabelSelector.Matches(labels.Set(obj.GetLabels()))) {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found, nil
}

// required returns the terms that each object of a list has.
func (t *table) required(asked *client.ListOptions) ([]term, error) {
	terms := []term{{namespaceField, asked.Namespace}}
	if asked.FieldSelector != nil {
		for _, r := range asked.FieldSelector.Requirements() {
			if t.fields[r.Field] == nil || r.Operator == selection.NotEquals {
				return nil, apierrors.NewBadRequest(fmt.Sprintf("%s has no index for %s", t.kind.Kind, asked.FieldSelector))
			}
			terms = append(terms, term{r.Field, r.Value})
		}
	}
	if asked.LabelSelector != nil {
		requirements, _ := asked.LabelSelector.Requirements()
		for _, r := range requirements {
			if value, exact := asked.LabelSelector.RequiresExactMatch(r.Key()); exact {
				terms = append(terms, term{labelsField, r.Key() + "=" + value})
			}
		}
	}
	return terms, nil
}

func (t *table) resource() schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(t.kind)
	return plural.GroupResource()
}
