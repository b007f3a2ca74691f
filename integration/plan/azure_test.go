package plan_test

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// state is what the simulator holds at one time, by IDs in lower case.
type state struct {
	resources map[string]resource
	// machines holds the names of VMs and instances, by their vmId.
	machines map[string]string
	// requests is the length of the journal.
	requests int
}

type resource map[string]any

func (r resource) at(path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(r, strings.Split(path, ".")...)
	if value == nil {
		return ""
	}
	return strings.Trim(fmt.Sprint(value), "[]")
}

// observe reads every resource that the simulator lists or that the operator has ever written.
func observe(w *world.World) state {
	requests := w.Requests()
	s := state{resources: map[string]resource{}, machines: map[string]string{}, requests: len(requests)}
	ids := w.Resources()
	for _, r := range requests {
		if r.Method == http.MethodPut && !slices.Contains(ids, r.Path) {
			ids = append(ids, r.Path)
		}
	}
	for _, id := range ids {
		if r, err := world.Find[resource](w, id); err == nil {
			s.add(w, id, *r)
		}
	}
	return s
}

func (s state) add(w *world.World, id string, r resource) {
	s.resources[strings.ToLower(id)] = r
	rules, _, _ := unstructured.NestedSlice(r, "properties", "securityRules")
	for _, rule := range rules {
		rule := resource(rule.(map[string]any))
		s.add(w, rule.at("id"), rule)
	}
	machines := []*resource{&r}
	if r.at("properties.orchestrationMode") == "Uniform" {
		machines = world.List[resource](w, id+"/virtualMachines")
	}
	for _, m := range machines {
		if vmID := m.at("properties.vmId"); vmID != "" {
			s.machines[vmID] = strings.ToLower(m.at("properties.osProfile.computerName"))
		}
	}
}

// changes returns what has happened between two states, each as "action id" or "action machine name".
func changes(w *world.World, before, after state) (all []string) {
	written := map[string]bool{}
	for _, r := range w.Requests()[before.requests:after.requests] {
		if (r.Method == http.MethodPut || r.Method == http.MethodPatch) && r.Status < http.StatusBadRequest {
			written[strings.ToLower(r.Path)] = true
		}
	}
	identity := func(r resource) string {
		return r.at("properties.vmId") + r.at("properties.uniqueId") + r.at("properties.resourceGuid")
	}
	for id, is := range after.resources {
		switch was := before.resources[id]; {
		case was == nil:
			all = append(all, "create "+id)
		case identity(was) != identity(is):
			all = append(all, "replace "+id)
		case written[id]:
			all = append(all, "update "+id)
		}
	}
	all = append(all, missing("delete ", before.resources, after.resources, func(id string) string { return id })...)
	all = append(all, missing("delete machine ", before.machines, after.machines, func(id string) string { return before.machines[id] })...)
	return append(all, missing("create machine ", after.machines, before.machines, func(id string) string { return after.machines[id] })...)
}

func missing[V any](prefix string, from, in map[string]V, name func(string) string) (lines []string) {
	for key := range from {
		if _, there := in[key]; !there {
			lines = append(lines, prefix+name(key))
		}
	}
	return lines
}

// changes returns what the plan says will happen, in the same form.
func (p plan) changes() (all []string) {
	for _, r := range p.Resources {
		all = append(all, r.Action+" "+strings.ToLower(r.ID))
	}
	for _, m := range p.Machines {
		if m.Action != "create" {
			all = append(all, "delete machine "+m.Name)
		}
		if m.Action != "delete" {
			all = append(all, "create machine "+cmp.Or(m.Successor, m.Name))
		}
	}
	return all
}

// compare pairs each planned change with a real one, and says which are left over on either side.
func compare(planned, done []string) error {
	// Those with a whole name choose first.
	slices.SortStableFunc(planned, func(a, b string) int { return strings.Count(a, later) - strings.Count(b, later) })
	var unfulfilled []string
	for _, line := range planned {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), regexp.QuoteMeta(later), "[^/]+") + "$")
		if i := slices.IndexFunc(done, pattern.MatchString); i >= 0 {
			done = slices.Delete(done, i, i+1)
		} else {
			unfulfilled = append(unfulfilled, line)
		}
	}
	return world.Unless(len(unfulfilled)+len(done) == 0, "planned and not done: %q; done and not planned: %q", unfulfilled, done)
}

// checkValues compares the plan's old and new values with Azure's, where the path leads through no list.
func (p plan) checkValues(before, after state) error {
	for _, r := range p.Resources {
		was, is := before.resources[strings.ToLower(r.ID)], after.resources[strings.ToLower(r.ID)]
		for _, f := range r.Fields {
			if is == nil || strings.ContainsAny(f.Path+f.New, "[(,") {
				continue
			}
			actual := field{f.Path, was.at(f.Path), is.at(f.Path)}
			if normal := strings.NewReplacer(" ", ""); !strings.EqualFold(normal.Replace(fmt.Sprint(f)), normal.Replace(fmt.Sprint(actual))) {
				return fmt.Errorf("%s: planned %q, and Azure has %q", r.ID, f, actual)
			}
		}
	}
	return nil
}
