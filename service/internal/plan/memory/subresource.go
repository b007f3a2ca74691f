package memory

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Status implements client.StatusClient.
func (c *Cluster) Status() client.SubResourceWriter { return c.SubResource("status") }

// SubResource implements client.SubResourceClientConstructor. A client for one namespace writes the status through
// it, and a write that is not counted would end the plan before the object's owner has seen it.
func (c *Cluster) SubResource(name string) client.SubResourceClient {
	return subResource{c.store.SubResource(name), c}
}

type subResource struct {
	client.SubResourceClient
	cluster *Cluster
}

func (s subResource) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return s.cluster.write(ctx, obj, func() error { return s.SubResourceClient.Patch(ctx, obj, patch, options...) })
}
