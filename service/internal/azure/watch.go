package azure

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/drift"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// trackRead adds a read to the reconcile's read set, as a fingerprint of the list that shows the same resources.
// bodies are the resource's or the collection's members': none if it is missing.
func (c *Client) trackRead(id model.ID, bodies ...json.RawMessage) {
	if c.reconcile.ReadSet == nil || id.Is(skus) { // A list of sizes is kept for an hour.
		return
	}
	// A set's instances show as its capacity and their nodes, but the end of an operation on one does not.
	if id.Is(model.ScaleSets) && !id.Equal(id.Root()) {
		if slices.ContainsFunc(bodies, isBusy) {
			c.reconcile.ReadSet.Invalidate()
		}
		return
	}
	account, list := c.account(id), listOf(id)
	if account == nil || list == "" {
		c.reconcile.ReadSet.Invalidate()
		return
	}
	c.reconcile.ReadSet.Add(func() drift.Fingerprint {
		account.poller.Store(&Client{driver: c.driver, backend: c.backend})
		fingerprint := itemsIn(bodies).Fingerprint(listing{account, model.ID(list.Key())}, id.Key()+"/")
		fingerprint.Loose = true // A list can leave out what a read shows.
		return fingerprint
	})
}

// isBusy reads one field and decodes no Resource, since it runs for every instance in each reconcile of a pool.
func isBusy(body json.RawMessage) bool {
	var r Resource
	r.Properties.ProvisioningState = fastjson.GetString(body, "properties", "provisioningState")
	return r.Busy()
}

// listOf returns the widest list that shows a resource, or the members of a collection, or "" if none does.
func listOf(id model.ID) model.ID {
	subscription, root := model.Subscription(id.SubscriptionID()), id.Root()
	switch child, _, _ := strings.Cut(strings.TrimPrefix(id[len(root):].Key(), "/"), "/"); {
	case !id.GroupID().In("resourceGroups") || id.Is(model.Deployments):
		return ""
	case id.Equal(id.GroupID()):
		return subscription.Children("resourceGroups")
	case id.Type() == "":
		return ""
	case child == "", slices.Contains([]string{"subnets", "virtualnetworkpeerings", "securityrules"}, child):
		return subscription.All(id.Type())
	case slices.Contains([]string{"databases", "firewallrules", "virtualnetworklinks", "a"}, child):
		return root.Children(child)
	}
	return ""
}

// itemsIn returns resources, and the children that they hold, by their IDs.
func itemsIn(bodies []json.RawMessage) (view drift.View) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	var compact []byte
	add := func(resource *fastjson.Value, parent string) (key string) {
		compact = resource.MarshalTo(compact[:0])
		// A security group's subnets are only references.
		if key = strings.ToLower(string(resource.GetStringBytes("id")) + "/"); strings.HasPrefix(key, parent) {
			view = append(view, drift.NewItem(key, compact))
		}
		return key
	}
	for _, body := range bodies {
		resource, err := parser.ParseBytes(body)
		if err != nil {
			continue // It matches no fingerprint, so the object is reconciled.
		}
		compact = slices.Grow(compact[:0], len(body))
		key := add(resource, "")
		for _, children := range []string{"subnets", "virtualNetworkPeerings", "securityRules"} {
			for _, child := range resource.GetArray("properties", children) {
				add(child, key)
			}
		}
	}
	return view
}

// listing is a list as one principal sees it.
type listing struct {
	account *account
	id      model.ID
}

// Poll implements drift.Source.
func (l listing) Poll(ctx context.Context, prefix string) (view drift.View, err error) {
	poller := l.account.poller.Load()
	c, id := &Client{driver: poller.driver, backend: poller.backend}, l.id
	// Someone's few resources in a large subscription are not worth listing it.
	if group := model.ID(prefix).GroupID(); len(prefix) > len(group) && id.Equal(model.Subscription(id.SubscriptionID()).All(id.Type())) {
		id = group.All(id.Type())
	}
	take := func(page []json.RawMessage) { view = append(view, itemsIn(page)...) }
	// A role on a single resource, such as a peered VNet, allows only the subscription's list, which then shows little else.
	if err = c.eachPage(ctx, get(id, nil), take); IsForbidden(err) && id != l.id {
		err = c.eachPage(ctx, get(l.id, nil), take)
	}
	if IsThrottled(err) {
		return nil, chain.Postpone(chain.OutcomeOf(err).Delay)
	}
	return view, err
}

// access is a namespace's Backend as a drift.Source, which changes with its credential and with what it is allowed.
type access struct {
	driver    *Driver
	namespace string
}

// Poll implements drift.Source.
func (a access) Poll(context.Context, string) (drift.View, error) {
	return viewOf(a.driver.backends(a.namespace)), nil
}

func viewOf(backend Backend) drift.View {
	if p := pipelineOf(backend); p != nil {
		return drift.View{{Digest: p.serial}}
	}
	return nil
}
