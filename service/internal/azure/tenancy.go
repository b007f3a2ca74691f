package azure

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Namespaces that share an identity look alike to Azure, and whoever writes an
// object also writes the operator's records on it. So the driver keeps them apart,
// by the only data that they cannot write: the tags of each other's resources in Azure.

// SharedWithAnnotation lists the other namespaces that may use what an object makes, or * for all.
const SharedWithAnnotation = model.Prefix + "shared-with"

const sharedWithTag = model.TagPrefix + "shared-with"

// errNotOpen tells a refusal to use an ID from a failure to read its tags.
var errNotOpen = errors.New("not open to this namespace")

func namespacesIn(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// OpenTo reports whether objects in a namespace of the client's installation may use the resource.
func (c *Client) OpenTo(namespace string, r Resource) bool {
	at := r.Tag(installationTag) == c.owner.Installation && r.Tag(namespaceTag) == namespace
	return !r.Managed() || at || sharedWith(namespace, r)
}

func sharedWith(namespace string, r Resource) bool {
	namespaces := namespacesIn(r.Tag(sharedWithTag))
	return slices.Contains(namespaces, namespace) || slices.Contains(namespaces, "*")
}

// MayUse returns a stall if the resource is another namespace's, and not shared with the client's.
func (c *Client) MayUse(r Resource) error {
	if c.OpenTo(c.owner.Namespace, r) {
		return nil
	}
	return chain.Stalled(reason.NotShared, "%s %s: use another, or have that object annotated with %s=%s",
		r.ID.Describe(), describeOwner(r), SharedWithAnnotation, c.owner.Namespace).Because(errNotOpen)
}

// Tenant is the backend of a namespace that works as an AzureClusterIdentity.
type Tenant struct {
	Backend
	// Withheld are the client IDs of identities as which the namespace may act only through the operator.
	// A machine that had such a managed identity would hand its tokens to the cluster's administrator.
	Withheld []string
	// HoldsCredential says that the identity signs in with a Secret of this very namespace.
	HoldsCredential bool
}

// grantsAccess matches the resources to which a reference gives rights, data or network access.
var grantsAccess = regexp.MustCompile(`(?i)^/subscriptions/.*/providers/microsoft\.` +
	`(network|managedidentity|dbformysql|compute/(disks|snapshots|virtualmachinescalesets|diskencryptionsets|capacityreservationgroups))/`)

// checkTenancy refuses a write to another namespace's resource, or one that
// begins to refer to such a resource. live is the target as it was just read, if it was.
func (c *Client) checkTenancy(ctx context.Context, id model.ID, body, live []byte) error {
	t := tenancyCheck{Client: c, read: map[string]*ownership{}}
	if live != nil {
		target, err := decode[ownership](live)
		if err != nil {
			return err
		}
		t.read[id.Key()] = target
	}
	if err := t.check(ctx, id); err != nil || body == nil {
		return err
	}
	if id.Is(model.RoleAssignments) && scopeOf(id).Equal(id.GroupID()) {
		return t.checkGroupRole(ctx, id.GroupID(), body)
	}
	had := referencesIn(live)
	for _, ref := range referencesIn(body) {
		if grantsAccess.MatchString(string(ref.to)) && !slices.Contains(had, ref) {
			if err := t.checkReference(ctx, id, ref.to); err != nil {
				return err
			}
		}
	}
	return nil
}

// tenancyCheck is one such check, in which it reads nothing twice.
type tenancyCheck struct {
	*Client
	read map[string]*ownership
}

// ownership is the part of a resource that shows who owns it.
type ownership struct {
	Resource
	Properties struct {
		ClientID                                   string
		NetworkSecurityGroup, RemoteVirtualNetwork struct{ ID model.ID }
	} `json:"properties"`
}

func (t tenancyCheck) checkReference(ctx context.Context, from, to model.ID) error {
	// Whoever may work in a group of the operator's has its masters' role on all that is in it.
	if to.GroupID().Equal(from.GroupID()) {
		if group, err := t.get(ctx, from.GroupID()); err != nil || group.Managed() {
			return err
		}
	}
	return t.check(ctx, to)
}

// segment is a name that no server on the way can read as a step up, or as two names.
const segment = `/[\w.()-]*[\w()-]`

// inGroup matches an ID that means the same to Azure as to us, and finds its
// first resource. That is a role assignment's scope, unless the group is.
var inGroup = regexp.MustCompile(`^((?i:/subscriptions)/[\w-]+(?i:/resourceGroups)` + segment + `(?:(?i:/providers)(?:` + segment + `){3})?)(?:` + segment + `)*$`)

// check goes by the first of these that has our tags: the resource, its top-level resource, its group, and last what it links to.
func (t tenancyCheck) check(ctx context.Context, id model.ID) error {
	match := inGroup.FindStringSubmatch(string(id))
	if match == nil {
		return chain.Stalled(reason.InvalidSpec, "%q is not the ID of anything in a resource group: correct the annotation that holds it", id).Because(errNotOpen)
	}
	candidates := []model.ID{id, model.ID(match[1]), id.GroupID()}
	if t.read[id.Key()] == nil {
		candidates = candidates[1:] // Few children can carry tags, so none is read for them.
	}
	for _, candidate := range candidates {
		h, err := t.get(ctx, candidate)
		switch {
		case err != nil:
			return err
		case t.withholds(h.Properties.ClientID):
			return chain.Stalled(reason.NotShared, "%s is an identity that the operator signs in as, which only the namespaces of --service.azure.namespaces may give to machines: use another", h.ID.Describe())
		case h.Managed():
			return t.MayUse(h.Resource)
		}
	}
	return t.checkLink(ctx, scopeOf(id))
}

// checkLink tells whose a subnet or a peering in someone else's VNet is, by its security group or its other end.
func (t tenancyCheck) checkLink(ctx context.Context, id model.ID) error {
	if !id.In("subnets") && !id.In("virtualNetworkPeerings") {
		return nil
	}
	child, err := t.get(ctx, id)
	if err != nil {
		return err
	}
	link := cmp.Or(child.Properties.NetworkSecurityGroup.ID, child.Properties.RemoteVirtualNetwork.ID)
	if link == "" {
		return nil
	}
	linked, err := t.get(ctx, link)
	if err != nil {
		return err
	}
	return t.MayUse(linked.Resource)
}

func (t tenancyCheck) withholds(clientID string) bool {
	backend, _ := t.backend.(Tenant)
	return clientID != "" && slices.ContainsFunc(backend.Withheld, func(id string) bool { return strings.EqualFold(id, clientID) })
}

// get reads a resource. One that is missing, or beyond the identity's role, shows nothing.
func (t tenancyCheck) get(ctx context.Context, id model.ID) (*ownership, error) {
	if h, ok := t.read[id.Key()]; ok {
		return h, nil
	}
	h, err := decodeRead[ownership](t.fetchOnce(ctx, id))
	if err != nil && IgnoreUnreadable(err) == nil {
		h, err = &ownership{}, nil
	}
	t.read[id.Key()] = h
	return h, err
}

// scopeOf returns what a role assignment is on, and any other ID as it is.
func scopeOf(id model.ID) model.ID {
	if id.Is(model.RoleAssignments) {
		return id.Parent().Parent()
	}
	return id
}
