package arm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/uuid"
)

func (c *Cloud) put(req *Request, t *Type, id ID) (*Response, error) {
	e := c.entries[Key(id.Path)]
	r, err := c.read(t, id, req.Body)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkPreconditions(req, e), checkIdle(req, e)); err != nil {
		return nil, err
	}
	if err := c.admit(req, t, r); err != nil {
		return nil, err
	}

	status, job := http.StatusCreated, Job{Pace: t.Create, State: t.Protocol.Creating}
	if e == nil {
		if t.CreatePace != nil {
			job.Pace = t.CreatePace(r)
		}
		if t.CreateIs200 {
			status = http.StatusOK
		}
		c.Insert(r)
		e = c.entries[Key(id.Path)]
	} else {
		status, job = c.update(e, r)
	}
	if t.Protocol.Accepted {
		status = http.StatusAccepted
	}
	op := c.provision(e, job)
	if op.err != nil && t.Protocol.StatusPath == nil {
		return nil, op.err
	}
	response := &Response{Status: status, Body: c.View(id.Path, nil)}
	if t.Protocol.Receipt != nil {
		response.Body = t.Protocol.Receipt()
	}
	return c.announce(op, response, true, t.Protocol.Accepted), nil
}

func (c *Cloud) update(e *entry, r Resource) (int, Job) {
	t := e.typ
	status, job := http.StatusOK, Job{Pace: t.Update, State: t.Protocol.Updating}
	retagged := t.clone(e.resource)
	retagged.Meta().Tags = r.Meta().Tags
	if t.Protocol.TagsAtOnce && bytes.Equal(JSON(retagged), JSON(r)) {
		job.Pace = Pace{}
	}
	if t.RepeatIs201 && bytes.Equal(JSON(e.resource), JSON(r)) {
		status = http.StatusCreated
	}
	e.supersede()
	c.replace(e, r)
	return status, job
}

// replace stores an admitted resource over the one before it.
func (c *Cloud) replace(e *entry, r Resource) {
	same := bytes.Equal(JSON(e.resource), JSON(r))
	dropped := e.typ.dropped(e.resource, r)
	overwrite(e.resource, r)
	if !same || !e.typ.Protocol.Counted {
		c.Changed(e.resource)
	}
	for _, child := range dropped {
		c.release(child)
	}
}

func (c *Cloud) provision(e *entry, job Job) *Operation {
	if committer, ok := e.resource.(Committer); ok {
		committer.Commit(c)
	}
	job.method = http.MethodPut
	job.Work = func() (any, error) {
		if provisioner, ok := e.resource.(Provisioner); ok {
			if err := provisioner.Provision(c); err != nil {
				return nil, err
			}
		}
		if !e.typ.Protocol.Accepted || e.typ.Protocol.Receipt != nil {
			return nil, nil
		}
		output := c.View(e.id(), nil)
		if output != nil {
			setState(output, Succeeded)
		}
		return output, nil
	}
	return c.Start(e.resource, job)
}

// Read decodes the body of a PUT and checks its envelope, without looking at its parent.
// It returns nil for an inline child.
func (c *Cloud) Read(resourceID, version string, body []byte) (Resource, error) {
	id := ParseID(resourceID)
	t, inline := c.typeOf(id)
	if t == nil {
		return nil, NotSimulated("the type %s", id.Type)
	}
	req := &Request{Query: map[string][]string{"api-version": {version}}}
	if err := checkVersion(req, t.Version, id.Type); err != nil || inline != nil {
		return nil, err
	}
	return c.read(t, id, body)
}

func (c *Cloud) read(t *Type, id ID, body []byte) (Resource, error) {
	r := t.New()
	if err := Decode(body, r); err != nil {
		return nil, err
	}
	meta := r.Meta()
	meta.Type, meta.ETag = t.Name, ""
	if t.Name != groupType {
		meta.ManagedBy = ""
	}
	if err := cmp.Or(checkName(t.Names, t.Name, id.Name), checkTags(meta.Tags), place(t, meta), placeAtEdge(t, meta)); err != nil {
		return nil, err
	}
	e := c.entries[Key(id.Path)]
	if e == nil {
		meta.ID, meta.Name, meta.UID, meta.Created = c.spell(t, id), id.Name, uuid.NewString(), time.Now()
		return r, nil
	}
	old := e.resource.Meta()
	meta.ID, meta.Name, meta.UID, meta.Created = old.ID, old.Name, old.UID, old.Created
	if err := checkUnmoved(old, meta); err != nil {
		return nil, err
	}
	return r, nil
}

// spell writes a new resource's ID in the letter case of its parent and its type.
func (c *Cloud) spell(t *Type, id ID) string {
	parent := id.Parent
	if _, r := c.locate(parent); r != nil {
		parent = r.Meta().ID
	}
	if t.Name == groupType || nested(t.Name) {
		return parent + "/" + lastSegment(t.Name) + "/" + id.Name
	}
	return parent + "/providers/" + t.Name + "/" + id.Name
}

func (c *Cloud) admit(req *Request, t *Type, r Resource) error {
	r.Meta().Caller = req.Caller
	if err := t.nameChildren(r); err != nil {
		return err
	}
	if admitter, ok := r.(Admitter); ok {
		if err := admitter.Admit(c); err != nil {
			return err
		}
	}
	if e := c.entries[Key(r.Meta().ID)]; e != nil {
		for _, child := range t.dropped(e.resource, r) {
			if err := c.checkUnused(child.Meta().ID); err != nil {
				return err
			}
		}
	}
	return c.checkLinks(req, r)
}

// patch is a PUT of the stored resource with the request merged in. Tags are replaced whole.
func (c *Cloud) patch(req *Request, e *entry, id ID) (*Response, error) {
	var fields map[string]json.RawMessage
	if err := Decode(req.Body, &fields); err != nil {
		return nil, err
	}
	base := e.typ.clone(e.resource)
	for name := range fields {
		if name == "tags" {
			base.Meta().Tags = nil
		} else if !e.typ.Patchable {
			return nil, NotSimulated("a PATCH of %s on a %s", name, e.typ.Name)
		}
	}
	merged, err := jsonpatch.MergePatch(JSON(base), req.Body)
	if err != nil {
		return nil, Invalid("InvalidRequestContent", "The patch cannot be applied: %v.", err)
	}
	req.Body = merged
	response, err := c.put(req, e.typ, id)
	if err == nil && response.Status == http.StatusCreated {
		response.Status = http.StatusOK
	}
	return response, err
}
