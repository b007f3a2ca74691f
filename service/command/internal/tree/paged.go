package tree

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// pageSize is kubectl's.
const pageSize = 500

// paged lists in pages, so that neither the API server nor one request's timeout has to cope with a whole fleet.
// Its Reader must not be a cache, which would end a list after the first page.
type paged struct{ client.Reader }

// List implements client.Reader.
func (p paged) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	var items []runtime.Object
	for next, more := "", true; more; more = next != "" {
		page, _ := list.DeepCopyObject().(client.ObjectList)
		if err := p.Reader.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, options...)...); err != nil {
			return err
		}
		for _, obj := range scope.Items(page) {
			obj.SetManagedFields(nil) // They are large, and unused.
			items = append(items, obj)
		}
		next = page.GetContinue()
	}
	return meta.SetList(list, items)
}
