package overlay

import (
	"context"
	"maps"
	"net/url"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// inline returns the collections of children that a resource also shows, and takes, as properties.
func inline(id model.ID) []string {
	switch {
	case isRoot(id, model.VirtualNetworks):
		return []string{"subnets", "virtualNetworkPeerings"}
	case isRoot(id, model.SecurityGroups):
		return []string{"securityRules"}
	}
	return nil
}

func (b backend) read(ctx context.Context, id model.ID, query url.Values) (document, error) {
	switch {
	case isResource(id):
		resource, err := b.get(ctx, id, query)
		return b.withoutFormerUsers(resource), err
	case id.Name() == "instanceView":
		return b.view(ctx, holder(id))
	}
	items, err := b.list(ctx, id, query)
	page := document{}
	page.setItems("value", items)
	return page, err
}

// get returns a resource. The caller must not change it.
func (b backend) get(ctx context.Context, id model.ID, query url.Values) (document, error) {
	e := b.entries[id.Key()]
	switch {
	case e != nil && e.after != nil:
		return b.show(e), nil
	case e == nil && !b.shadowed(id.Parent()):
		return b.fetch(ctx, id, query)
	case e == nil && id.Is(model.MySQLServers) && id.Name() == "require_secure_transport":
		// A new server has this setting without being given it.
		return document{"id": string(id), "properties": map[string]any{"value": "ON"}}, nil
	}
	return nil, errMissing
}

// shadowed reports whether Azure has nothing to say of what lies within a resource.
func (o *Overlay) shadowed(id model.ID) bool {
	for ; id != ""; id = id.Parent() {
		if e := o.entries[id.Key()]; e != nil && (e.renewed || e.after == nil) {
			return true
		}
	}
	return false
}

// show returns an existing resource with its inline children.
func (o *Overlay) show(e *entry) document {
	collections := inline(e.id)
	if len(collections) == 0 {
		return e.after
	}
	whole := e.after.clone()
	for _, collection := range collections {
		var children []document
		for _, child := range o.members(e.id.Children(collection)) {
			children = append(children, child.after)
		}
		whole.setItems("properties."+collection, children)
	}
	return whole
}

func (b backend) list(ctx context.Context, collection model.ID, query url.Values) (items []document, err error) {
	var live document
	if !b.shadowed(holder(collection)) {
		if live, err = b.fetch(ctx, collection, query); unlessMissing(err) != nil {
			return nil, err
		}
	}
	views := map[string]document{}
	for _, item := range live.items("value") {
		if key := item.id().Key(); b.entries[key] == nil {
			items = append(items, item)
		} else {
			views[key] = item.part("properties.instanceView")
		}
	}
	// The one filter on resources is that of VMs by their scale set.
	filter := strings.ToLower(query.Get("$filter"))
	for _, e := range b.members(collection) {
		if filter != "" && !strings.Contains(filter, "'"+strings.ToLower(e.after.text("properties.virtualMachineScaleSet.id"))+"'") {
			continue
		}
		item := b.show(e)
		if query.Has("$expand") {
			item = withView(item, e.view(views[e.id.Key()]))
		}
		items = append(items, item)
	}
	return items, nil
}

// members returns the existing entries that a list of the collection shows.
func (o *Overlay) members(collection model.ID) (members []*entry) {
	for _, e := range o.index.listedIn[collection.Key()] {
		if e.after != nil {
			members = append(members, e)
		}
	}
	return members
}

func (b backend) view(ctx context.Context, machine model.ID) (document, error) {
	switch e := b.entries[machine.Key()]; {
	case e != nil && e.after != nil && e.power != "":
		return e.view(nil), nil
	case b.shadowed(machine):
		return nil, errMissing
	}
	return b.fetch(ctx, machine.Children("instanceView"), nil)
}

// view returns a machine's instance view, which is the live one unless a write has set its power.
func (e *entry) view(live document) document {
	if e.power == "" {
		return live
	}
	view := document{}
	view.setItems("statuses", []document{{"code": powerPrefix + e.power}})
	return view
}

func withView(machine, view document) document {
	shown := maps.Clone(machine)
	shown["properties"] = map[string]any(maps.Clone(machine.part("properties")))
	shown.set("properties.instanceView", map[string]any(view))
	return shown
}
