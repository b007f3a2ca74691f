package arm

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
)

// Everywhere is the scope above all subscriptions.
const Everywhere = "/subscriptions"

// Role is a role definition. A * in an action stands for any text.
type Role struct {
	Name                string
	Actions, NotActions []string
}

// Owner is the role that allows everything.
var Owner = Role{Name: "Owner", Actions: []string{"*"}}

// Allows reports whether the role includes an action.
func (r Role) Allows(action string) bool {
	// Without slashes, path.Match lets * span the parts of an action.
	flatten := func(s string) string { return strings.ReplaceAll(Key(s), "/", " ") }
	flat := flatten(action)
	matches := func(pattern string) bool {
		ok, _ := path.Match(flatten(pattern), flat)
		return ok
	}
	return slices.ContainsFunc(r.Actions, matches) && !slices.ContainsFunc(r.NotActions, matches)
}

// Grant is a role that someone holds at a scope, and on all below it.
type Grant struct {
	Role  Role
	Scope string
	// Condition, if set, must hold too.
	Condition Condition
}

// Attributes are what a Condition can ask about a request, by their names in its text.
type Attributes map[string]string

// Condition is that of a role assignment.
type Condition func(action string, attributes Attributes) bool

func (g Grant) covers(action, resourceID string) bool {
	return Within(resourceID, g.Scope) && g.Role.Allows(action)
}

// Right is an action on a resource.
type Right struct{ Action, On string }

// Grant gives a principal a role that no role assignment shows, as a management group's does.
func (c *Cloud) Grant(principalID string, g Grant) {
	c.grants[principalID] = append(c.grants[principalID], g)
}

// Revoke takes away all that Grant gave a principal.
func (c *Cloud) Revoke(principalID string) { delete(c.grants, principalID) }

func (c *Cloud) holds(principalID string, wanted func(Grant) bool) bool {
	return slices.ContainsFunc(c.grants[principalID], wanted) || slices.ContainsFunc(c.Granted(c, principalID), wanted)
}

// hasRoleIn reports whether the principal has any role at the scope, below it or above it.
func (c *Cloud) hasRoleIn(principalID, scope string) bool {
	return c.holds(principalID, func(g Grant) bool { return Within(g.Scope, scope) || Within(scope, g.Scope) })
}

// Allowed reports whether the principal may perform the action on the resource.
func (c *Cloud) Allowed(principalID, action, resourceID string) bool {
	return c.allowedWith(principalID, action, resourceID, nil)
}

func (c *Cloud) allowedWith(principalID, action, resourceID string, attributes Attributes) bool {
	return c.holds(principalID, func(g Grant) bool {
		return g.covers(action, resourceID) && (g.Condition == nil || g.Condition(action, attributes))
	})
}

func (c *Cloud) authorize(req *Request, action, scope string) error {
	attributes := c.attributesOf(req, scope)
	switch {
	case action == "" || c.allowedWith(req.Caller, action, scope, attributes):
		return nil
	case c.holds(req.Caller, func(g Grant) bool { return g.covers(action, scope) }):
		return gateway(http.StatusForbidden, "AuthorizationFailed",
			"The client '%s' has an authorization with ABAC condition that is not fulfilled to perform action '%s' over scope '%s'.", req.Caller, action, scope)
	}
	return gateway(http.StatusForbidden, "AuthorizationFailed",
		"The client '%s' does not have authorization to perform action '%s' over scope '%s'.", req.Caller, action, scope)
}

func (c *Cloud) attributesOf(req *Request, resourceID string) Attributes {
	t := c.types[Key(ParseID(resourceID).Type)]
	if t == nil || t.Attributes == nil {
		return nil
	}
	_, stored := c.locate(resourceID)
	return t.Attributes(req, stored)
}

// authorizeType checks a request to a resource, a collection or an action.
func (c *Cloud) authorizeType(req *Request, id ID) error {
	// Whoever has a role anywhere in a subscription may list it, and sees what readable leaves.
	lists := req.Method == http.MethodGet && id.Name == "-" && id.Parent == id.SubscriptionID()
	if lists && c.holds(req.Caller, func(g Grant) bool { return Within(g.Scope, id.Parent) }) {
		return nil
	}
	verb := map[string]string{http.MethodGet: "read", http.MethodHead: "read", http.MethodDelete: "delete", http.MethodPost: "action"}[req.Method]
	return c.authorize(req, actionOn(id.Type, cmp.Or(verb, "write")), id.Path)
}

func actionOn(resourceType, verb string) string {
	return strings.Replace(resourceType, groupType, subscriptionType+"/resourceGroups", 1) + "/" + verb
}

// readable leaves out of a list what the caller may not read. Azure gives no sign that it has.
func (c *Cloud) readable(req *Request, members []Resource) []Resource {
	return slices.DeleteFunc(slices.Clone(members), func(r Resource) bool {
		return !c.Allowed(req.Caller, actionOn(r.Meta().Type, "read"), r.Meta().ID)
	})
}

// checkLinks refuses a write that names what the caller may not use.
func (c *Cloud) checkLinks(req *Request, r Resource) error {
	for _, need := range c.linkedRights(req, r) {
		if !c.Allowed(req.Caller, need.Action, need.On) {
			return gateway(http.StatusForbidden, "LinkedAuthorizationFailed",
				"The client '%s' may not perform action '%s' on the linked scope '%s'.", req.Caller, need.Action, need.On)
		}
	}
	return nil
}

// linkedRights returns what the references in a request's body demand, changed or not.
func (c *Cloud) linkedRights(req *Request, r Resource) []Right {
	var rights []Right
	if needer, ok := r.(Needer); ok && req.Method == http.MethodPut {
		rights = needer.Needs()
	}
	referrer, ok := r.(Referrer)
	if !ok {
		return rights
	}
	for _, ref := range referrer.Refs() {
		_, known := c.referrers[Key(ref.To)][Key(ref.From)]
		if ref.Implied || !strings.HasPrefix(ref.To, "/") || !Within(ref.From, req.Path) || known && req.Method == http.MethodPatch {
			continue
		}
		target := ParseID(ref.To).Type
		verb := map[string]string{"microsoft.network": "join/action", "microsoft.managedidentity": "assign/action"}[Key(namespace(target))]
		rights = append(rights, Right{Action: actionOn(target, cmp.Or(ref.Verb, verb, "write")), On: ref.To})
	}
	return rights
}
