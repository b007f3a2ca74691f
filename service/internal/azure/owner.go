package azure

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// The tags that say whose a resource is.
const (
	installationTag = model.TagPrefix + "installation"
	namespaceTag    = model.TagPrefix + "namespace"
	nameTag         = model.TagPrefix + "name"
	kindTag         = model.TagPrefix + "kind"
	clusterTag      = model.TagPrefix + "cluster"
	// appliedTag lists the user's tags that we set, so that one which leaves the
	// manifest can be told from one that someone else added. Each is the start of
	// its name's digest, which lets model.MaxTags of them fit into a value.
	appliedTag   = model.TagPrefix + "tags"
	appliedWidth = 6
)

// Owner is the object that a client creates resources for.
type Owner struct {
	Installation, Kind, Namespace, Name string
	// SharedWith is the object's SharedWithAnnotation.
	SharedWith string
}

// Owns reports whether the resource was made for the client's object.
func (c *Client) Owns(r Resource) bool { return c.HasOwnerTags(r) && !r.Copied() }

// HasOwnerTags is Owns, but also accepts someone's copy.
func (c *Client) HasOwnerTags(r Resource) bool {
	return c.inNamespace(r) && r.Tag(kindTag) == c.owner.Kind && r.Tag(nameTag) == c.owner.Name
}

// InCluster reports whether the resource was made for any object of the client's cluster.
func (c *Client) InCluster(r Resource) bool {
	return c.inNamespace(r) && r.Tag(clusterTag) == c.placement.Cluster && !r.Copied()
}

// OfNamesake reports whether the resource is of the masters of another cluster that has the name of the client's.
func (c *Client) OfNamesake(r Resource) bool {
	return r.Tag(kindTag) == model.KindAzureMachine && r.Tag(clusterTag) == c.placement.Cluster && !c.inNamespace(r)
}

// Managed reports whether any installation of the operator made the resource.
func (r Resource) Managed() bool { return r.Tag(installationTag) != "" }

func (c *Client) inNamespace(r Resource) bool {
	return r.Tag(installationTag) == c.owner.Installation && r.Tag(namespaceTag) == c.owner.Namespace
}

// Tags returns all the tags of a new resource: the user's, and the owner's.
func (c *Client) Tags(user model.Tags) map[string]*string {
	tags := map[string]*string{}
	var applied []string
	for name, value := range user {
		tags[name] = &value
		if !strings.HasPrefix(name, model.TagPrefix) {
			applied = append(applied, tagDigest(name))
		}
	}
	// Last, so that no tag of the user's can change whose a resource is.
	maps.Copy(tags, map[string]*string{
		installationTag: new(c.owner.Installation), kindTag: new(c.owner.Kind),
		namespaceTag: new(c.owner.Namespace), nameTag: new(c.owner.Name),
	})
	if c.placement.Cluster != "" {
		tags[clusterTag] = new(c.placement.Cluster)
	}
	if namespaces := namespacesIn(c.owner.SharedWith); len(namespaces) > 0 {
		tags[sharedWithTag] = new(strings.Join(namespaces, ","))
	}
	if len(applied) > 0 {
		tags[appliedTag] = new(strings.Join(slices.Sorted(slices.Values(applied)), ""))
	}
	return tags
}

func tagDigest(name string) string { return digest([]byte(strings.ToLower(name)))[:appliedWidth] }

// retag returns live's tags with ours brought up to date.
func (c *Client) retag(live Resource, user model.Tags) map[string]*string {
	tags := c.Tags(user)
	for name, value := range live.Tags {
		if ours, ok := spellingIn(tags, name); ok {
			wanted := tags[ours]
			delete(tags, ours)
			tags[name] = wanted // In Azure's spelling, which a write would not change.
		} else if !wasOurs(live, name) {
			tags[name] = new(value)
		}
	}
	return tags
}

func spellingIn(tags map[string]*string, name string) (string, bool) {
	for spelled := range tags {
		if strings.EqualFold(spelled, name) {
			return spelled, true
		}
	}
	return "", false
}

// wasOurs reports whether the operator has set a tag that it does not always set.
func wasOurs(live Resource, name string) bool {
	applied := slices.Collect(slices.Chunk([]byte(live.Tag(appliedTag)), appliedWidth))
	return slices.Contains([]string{appliedTag, sharedWithTag, releasedTag}, strings.ToLower(name)) ||
		slices.ContainsFunc(applied, func(d []byte) bool { return string(d) == tagDigest(name) })
}

// Own is Ensure for a top-level resource that carries our tags. It creates it in
// the cluster's region. One that exists and is someone else's is returned as it
// is if the manifest names it and the client MayUse it, and is a stall if not.
func Own[A any](ctx context.Context, c *Client, ref model.Ref, tags model.Tags, mutate func(*A) error) (*A, error) {
	return Ensure(ctx, c, ref.ID, func(a *A) error {
		live := ResourceOf(a)
		if live.ID != "" && !c.Owns(live) {
			if ref.Named {
				return c.MayUse(live)
			}
			return Foreign(live)
		}
		if live.ID == "" {
			if err := Merge(a, c.locationOf(ref.ID)); err != nil {
				return err
			}
		}
		if err := mutate(a); err != nil {
			return err
		}
		setTags(a, c.retag(live, tags))
		return nil
	})
}

// With returns a mutation that merges want into the live resource.
func With[A any](want A) func(*A) error {
	return func(live *A) error { return Merge(live, want) }
}

// Retag updates the tags of one of our resources, if it exists.
func Retag[A any](ctx context.Context, c *Client, id model.ID, tags model.Tags) error {
	_, err := Ensure(ctx, c, id, func(a *A) error {
		if live := ResourceOf(a); c.Owns(live) {
			setTags(a, c.retag(live, tags))
		}
		return nil
	})
	return IgnoreNotFound(err)
}

// Foreign returns the stall for a resource that has a name we need, and is not ours.
func Foreign(r Resource) error {
	return chain.Stalled(reason.NameInUse, "%s exists and %s: use another name or resource group, or name it in the manifest to share it", r.ID.Describe(), describeOwner(r))
}

func describeOwner(r Resource) string {
	if !r.Managed() {
		return "was not made by this operator"
	}
	return "belongs to " + r.Tag(kindTag) + " " + r.Tag(namespaceTag) + "/" + r.Tag(nameTag) + " of the installation " + r.Tag(installationTag)
}

// DeleteOwned deletes a resource if it is ours, and returns nil once nothing of ours has that ID.
func DeleteOwned(ctx context.Context, c *Client, id model.ID) error {
	return DeleteIf(ctx, c, id, c.Owns)
}

// DeleteAll deletes the resources of a type in the cluster's group that selected
// accepts, and returns nil once they are gone. It needs no names, and so no spec.
func DeleteAll(ctx context.Context, c *Client, t model.Type, selected func(Resource) bool) error {
	all, err := List[Resource](ctx, c, c.placement.Group().All(t))
	if err != nil {
		return err
	}
	var errs []error
	for _, r := range all {
		if selected(*r) {
			errs = append(errs, DeleteIf(ctx, c, r.ID, selected))
		}
	}
	return chain.Join(errs...)
}
