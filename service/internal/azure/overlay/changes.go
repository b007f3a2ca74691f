package overlay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Sensitive stands for a value that is not shown.
const Sensitive = "(sensitive)"

// Action is what becomes of a thing.
type Action string

// The actions. A thing that is replaced is deleted, and another is made in its place.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Change is the net effect of the writes on one resource.
type Change struct {
	Action Action   `json:"action"`
	ID     model.ID `json:"id"`
	Fields []Field  `json:"fields,omitempty"`
}

// Field is a property that changes. Old or New is empty if it is not set.
type Field struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// Changes returns what would differ in Azure, group by group.
// Instances of Uniform sets are left to MachineChanges.
func (o *Overlay) Changes() (changes []Change) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ranks := map[model.ID]string{}
	for _, e := range o.order {
		if change, changed := e.change(); changed && !isInstance(e.id) {
			change.ID = model.ID(o.Reveal(string(e.id)))
			for i, f := range change.Fields {
				change.Fields[i].New = o.Reveal(f.New)
			}
			changes, ranks[change.ID] = append(changes, change), rank(change.ID)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) })
	return changes
}

// rank puts a group before its resources, and those in the order of their descriptions.
func rank(id model.ID) string {
	if id.Equal(id.GroupID()) {
		return id.Key()
	}
	return strings.ToLower(string(id.GroupID()) + " " + id.Describe())
}

// MachineChanges returns the machines of today that would be gone, and those that would be new.
func (o *Overlay) MachineChanges() (gone, made []Machine) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.order {
		if !isMachine(e.id) {
			continue
		}
		if e.before != nil && (e.after == nil || e.renewed) {
			gone = append(gone, o.machine(e.id, e.before))
		}
		if e.after != nil && e.renewed {
			m := o.machine(e.id, e.after)
			if isInstance(e.id) {
				m.ID, m.Name = e.id.Parent().Child(instances, Later), Later
			}
			made = append(made, m)
		}
	}
	return gone, made
}

func (e *entry) change() (c Change, changed bool) {
	switch {
	case e.after == nil:
		return Change{Action: Delete}, e.before != nil
	case e.before == nil:
		return Change{Action: Create, Fields: visible(compare(nil, e.after))}, true
	case e.id.Is(model.Deployments):
		return Change{Action: Update}, e.renewed
	case e.renewed:
		// What the old one has and the new one was not sent are Azure's defaults.
		fields := slices.DeleteFunc(compare(e.before, e.after), func(f Field) bool { return f.New == "" })
		return Change{Action: Replace, Fields: visible(fields)}, true
	}
	fields := compare(e.before, e.after)
	if was, is := e.before.text(provisioningState), e.after.text(provisioningState); was != is {
		fields = append(fields, Field{provisioningState, was, is})
	}
	if e.formerPower != e.power {
		fields = append(fields, Field{"powerState", e.formerPower, e.power})
	}
	if shown := visible(fields); len(shown) > 0 {
		fields = shown
	}
	return Change{Action: Update, Fields: fields}, len(fields) > 0
}

// visible leaves out the operator's bookkeeping. One of its tags is all that tells of new custom data.
func visible(fields []Field) (shown []Field) {
	const ours = "tags." + model.TagPrefix
	for _, f := range fields {
		switch {
		case f.Path == ours+"bootstrap":
			shown = append(shown, conceal(Field{"properties.virtualMachineProfile.osProfile.customData", f.Old, f.New}))
		case !strings.HasPrefix(f.Path, ours):
			shown = append(shown, f)
		}
	}
	return shown
}

func conceal(f Field) Field {
	for _, value := range []*string{&f.Old, &f.New} {
		if *value != "" {
			*value = Sensitive
		}
	}
	return f
}

func compare(before, after document) (fields []Field) {
	was, is := properties{}, properties{}
	was.add("", map[string]any(before))
	is.add("", map[string]any(after))
	paths := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		f, name := Field{path, was[path], is[path]}, path[strings.LastIndexByte(path, '.')+1:]
		switch {
		case azure.Same(name, f.Old, f.New):
		case name == "keyData" || name == "userData":
			fields = append(fields, conceal(f))
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

// properties holds a resource's values by their paths.
type properties map[string]string

// outputs are what Azure reports of any resource, and nobody asks for.
var outputs = []string{"etag", "provisioningState", "timeCreated", "vmId", "instanceView"}

func (p properties) add(path string, value any) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		p.addObject(path, v)
	case []any:
		p.addList(path, v)
	case float64:
		p[path] = strconv.FormatFloat(v, 'f', -1, 64)
	default:
		p[path] = fmt.Sprint(v)
	}
}

func (p properties) addObject(path string, object document) {
	// The path says which resource or item this is, and a reference has nothing but its ID.
	identified := path == "" || (strings.HasSuffix(path, "]") && object["name"] != nil)
	for name, value := range object {
		switch {
		case path == "tags":
			p["tags."+name] = cmp.Or(fmt.Sprint(value), `""`)
		case path == "identity.userAssignedIdentities":
			p[path+"["+model.ID(name).Name()+"]"] = name
		case slices.Contains(outputs, name), identified && (name == "id" || name == "name" || name == "type"):
		default:
			p.add(strings.TrimPrefix(path+"."+name, "."), value)
		}
	}
}

func (p properties) addList(path string, list []any) {
	var scalars []string
	for i, item := range list {
		if object, ok := item.(map[string]any); ok {
			d := document(object)
			key := cmp.Or(d.text("lun"), d.text("name"), d.id().Name(), strconv.Itoa(i))
			p.add(path+"["+key+"]", object)
		} else {
			scalars = append(scalars, fmt.Sprint(item))
		}
	}
	if len(scalars) > 0 {
		slices.Sort(scalars) // Azure does not keep the order of zones or prefixes.
		p[path] = strings.Join(scalars, ", ")
	}
}
