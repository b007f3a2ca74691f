package overlay

import (
	"context"
	"net/url"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// load returns a resource's entry, which it makes from what Azure has if there is
// none. A resource, its inline children and its instances get theirs together.
func (b backend) load(ctx context.Context, id model.ID) (*entry, error) {
	if parent := id.Parent(); isInstance(id) || slices.ContainsFunc(inline(parent), id.In) {
		if e, err := b.load(ctx, parent); err != nil {
			return nil, err
		} else if e.after == nil {
			return nil, errMissing
		}
		return b.enter(id, nil), nil
	}
	if e := b.entries[id.Key()]; e != nil {
		return e, nil
	}
	live, err := b.get(ctx, id, nil)
	if unlessMissing(err) != nil {
		return nil, err
	}
	live = live.clone()
	children := detach(id, live)
	if isUniform(id, live) {
		query := url.Values{azure.WithInstanceView.Name: {azure.WithInstanceView.Value}}
		if children, err = b.list(ctx, id.Children(instances), query); err != nil {
			return nil, err
		}
	}
	e := b.enter(id, live)
	for _, child := range children {
		b.enter(child.id(), child)
	}
	return e, nil
}

// enter returns a resource's entry. A new one starts out as live.
func (o *Overlay) enter(id model.ID, live document) *entry {
	e := o.entries[id.Key()]
	if e == nil {
		e = &entry{id: id, before: live, after: live}
		o.entries[id.Key()], o.order = e, append(o.order, e)
		o.index.addEntry(e)
	}
	return e
}

// detach takes the inline children out of a resource, and returns them.
func detach(id model.ID, resource document) (children []document) {
	for _, collection := range inline(id) {
		for _, child := range resource.items("properties." + collection) {
			child["id"] = string(id.Child(collection, child.text("name")))
			children = append(children, child)
		}
		delete(resource.part("properties"), collection)
	}
	return children
}

// replace keeps the properties that Azure reports and the SDK's model lacks: nobody means to remove them.
func (b backend) replace(ctx context.Context, req azure.Request, body document) error {
	e, err := b.load(ctx, req.ID)
	if err != nil {
		return err
	}
	if e.after == nil || req.Model == nil {
		return b.put(ctx, req.ID, body)
	}
	patch, err := jsonpatch.CreateMergePatch(req.Model(b.show(e).encode()), req.Body)
	if err != nil {
		return microerror.Mask(err)
	}
	return b.patch(ctx, req.ID, patch)
}

// put replaces a resource, and its inline children, by body, which it keeps.
func (b backend) put(ctx context.Context, id model.ID, body document) error {
	e, err := b.load(ctx, id)
	if err != nil {
		return err
	}
	if id.Is(model.Deployments) {
		if err := b.deploy(ctx, id, body); err != nil {
			return err
		}
	}
	children := detach(id, body)
	b.store(e, body)

	for _, collection := range inline(id) {
		for _, old := range b.members(id.Children(collection)) {
			if !slices.ContainsFunc(children, func(child document) bool { return child.id().Equal(old.id) }) {
				b.remove(old)
			}
		}
	}
	for _, child := range children {
		b.store(b.enter(child.id(), nil), child)
	}
	if isUniform(id, body) {
		b.scaleOut(e)
	}
	return nil
}

// store makes body the resource, as Azure would show it once it has finished.
func (o *Overlay) store(e *entry, body document) {
	fresh := e.after == nil
	forget(body)
	body["id"], body["name"] = string(e.id), e.id.Name()
	if fresh || e.after.text(provisioningState) != "" {
		body.set(provisioningState, "Succeeded")
	}
	e.after, e.renewed = body, e.renewed || fresh
	o.index.addCompute(body)
	o.complete(e.id, body, fresh)
	if fresh && isMachine(e.id) {
		o.boot(e)
	}
}

const provisioningState = "properties.provisioningState"

// forget removes the secrets that Azure never returns, so that no plan can show them.
func forget(resource document) {
	for _, path := range []string{"properties", "properties.osProfile", "properties.virtualMachineProfile.osProfile"} {
		for _, name := range azure.WriteOnly {
			delete(resource.part(path), name)
		}
	}
}

// update serves a PATCH, whose tags replace the whole set.
func (b backend) update(ctx context.Context, req azure.Request, body document) error {
	if err := b.patch(ctx, req.ID, req.Body); err != nil || body["tags"] == nil {
		return err
	}
	b.entries[req.ID.Key()].after["tags"] = body["tags"]
	return nil
}

func (b backend) patch(ctx context.Context, id model.ID, patch []byte) error {
	live, err := b.get(ctx, id, nil)
	if err != nil {
		return err
	}
	merged, err := jsonpatch.MergePatch(live.encode(), patch)
	if err != nil {
		return microerror.Mask(err)
	}
	body, err := decode(merged)
	if err != nil {
		return err
	}
	return b.put(ctx, id, body)
}

// delete removes a resource with all that Azure would take along.
func (b backend) delete(ctx context.Context, id model.ID) error {
	e, err := b.load(ctx, id)
	if err != nil || e.after == nil {
		return err
	}
	along := partsOf(id, e.after)
	if collection := contentsOf(id); collection != "" {
		contents, err := b.list(ctx, collection, nil)
		if err != nil {
			return err
		}
		for _, resource := range contents {
			along = append(along, resource.id())
		}
	}
	for _, other := range along {
		if err := b.delete(ctx, other); err != nil {
			return err
		}
	}
	for _, child := range b.index.within[id.Key()] {
		if child.after != nil {
			b.remove(child)
		}
	}
	b.remove(e)
	return nil
}

// contentsOf returns the collection that lists what else a plan names when the resource is deleted, or "".
func contentsOf(id model.ID) model.ID {
	switch {
	case id.Equal(id.GroupID()):
		return id.Children("resources")
	case id.Is(model.MySQLServers) && id.Equal(id.Root()):
		return id.Children("firewallRules")
	}
	return ""
}

func (o *Overlay) remove(e *entry) {
	if isMachine(e.id) {
		o.moves = append(o.moves, Move{Machine: o.machine(e.id, e.after)})
	}
	e.after = nil
}
