package memory

import "sigs.k8s.io/controller-runtime/pkg/client"

// SubResource implements client.SubResourceClientConstructor. A client for one namespace writes the status through
// it, and a write that is not counted would end the plan before the object's owner has seen it.
func (c *Cluster) SubResource(name string) client.SubResourceClient {
	inner := c.Client.SubResource(name)
	return struct {
		client.SubResourceReader
		client.SubResourceWriter
	}{inner, status{inner, c}}
}
