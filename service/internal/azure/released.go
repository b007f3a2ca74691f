package azure

import (
	"context"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// releasedTag is on a resource that outlived its owner because other objects still used it.
// Its owner tags stay, so that it is shared with the same namespaces as before.
const releasedTag = model.TagPrefix + "released"

// Released reports whether the resource's owner has gone, and left it for its last user to delete.
func (r Resource) Released() bool { return r.Managed() && r.Tag(releasedTag) != "" }

// MayReclaim reports whether the resource is released, and the client's object may be its last user.
func (c *Client) MayReclaim(r Resource) bool { return r.Released() && c.OpenTo(c.owner.Namespace, r) }

// Release tags one of our resources as released, if it exists.
func Release[A any](ctx context.Context, c *Client, id model.ID) error {
	_, err := Ensure(ctx, c, id, func(a *A) error {
		live := ResourceOf(a)
		if !c.Owns(live) {
			return nil
		}
		tags := map[string]*string{releasedTag: new("true")}
		for name, value := range live.Tags {
			tags[name] = &value
		}
		setTags(a, tags)
		return nil
	})
	return IgnoreNotFound(err)
}

// OwnerOf names the Cluster, or else the object, that a managed resource was made for.
func (c *Client) OwnerOf(r Resource) string {
	kind, name := r.Tag(kindTag), r.Tag(nameTag)
	if cluster := r.Tag(clusterTag); cluster != "" {
		kind, name = model.KindCluster, cluster
	}
	owner := "the " + kind + " " + r.Tag(namespaceTag) + "/" + name
	if installation := r.Tag(installationTag); installation != c.owner.Installation {
		owner += " of the installation " + installation
	}
	return owner
}
