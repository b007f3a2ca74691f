package store

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Status implements client.StatusClient.
func (s *Store) Status() client.SubResourceWriter { return s.SubResource("status") }

// SubResource implements client.SubResourceClientConstructor. It can only update and patch the status.
func (s *Store) SubResource(name string) client.SubResourceClient { return subResource{s, name} }

type subResource struct {
	store *Store
	name  string
}

func (r subResource) Update(_ context.Context, obj client.Object, options ...client.SubResourceUpdateOption) error {
	if r.name != "status" {
		return unsupported("update " + r.name)
	}
	return r.store.update(obj, write{status: true, dryRun: new(client.SubResourceUpdateOptions).ApplyOptions(options).DryRun})
}

func (r subResource) Patch(_ context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if r.name != "status" {
		return unsupported("patch " + r.name)
	}
	return r.store.patch(obj, patch, write{status: true, dryRun: new(client.SubResourcePatchOptions).ApplyOptions(options).DryRun})
}

func (r subResource) Get(context.Context, client.Object, client.Object, ...client.SubResourceGetOption) error {
	return unsupported("get " + r.name)
}

func (r subResource) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return unsupported("create " + r.name)
}

func (r subResource) Apply(context.Context, runtime.ApplyConfiguration, ...client.SubResourceApplyOption) error {
	return unsupported("apply " + r.name)
}
