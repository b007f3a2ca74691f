package azure

import (
	"context"
	"maps"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Adopted reports whether a resource has a name that upstream gave it, and is no copy of one that has.
func (r Resource) Adopted() bool {
	name := r.Tag(model.AdoptedTag)
	return name != "" && strings.EqualFold(name, r.ID.Name())
}

// TakeOver gives a resource that no installation manages the tags of the client's object, and changes nothing else.
// It returns nil once the resource has them, or is gone.
func TakeOver(ctx context.Context, c *Client, id model.ID, user model.Tags) error {
	tags := model.Tags{model.AdoptedTag: id.Name()}
	maps.Copy(tags, user)
	// Azure has no PATCH for this type.
	if id.Is(model.PrivateEndpoints) {
		_, err := Ensure(ctx, c, id, func(endpoint *armnetwork.PrivateEndpoint) error {
			if live := ResourceOf(endpoint); live.ID != "" && !live.Managed() {
				endpoint.Tags = c.retag(live, tags)
			}
			return nil
		})
		return IgnoreNotFound(err)
	}
	var refusal error
	err := Patch(ctx, c, id, func(live *Resource) *Resource {
		switch {
		case c.Owns(*live):
		case live.Managed():
			refusal = Foreign(*live)
		case live.Busy():
			refusal = busy(id, *live)
		default:
			return &Resource{Tags: plainTags(c.retag(*live, tags))}
		}
		return nil
	})
	if refusal != nil {
		return refusal
	}
	return IgnoreNotFound(err)
}
