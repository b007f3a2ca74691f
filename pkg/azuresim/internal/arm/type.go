package arm

import (
	"encoding/json"
	"net/http"
	"regexp"
	"time"
)

// Type describes a resource type.
type Type struct {
	// Name is the full type, such as Microsoft.Network/virtualNetworks.
	Name    string
	Version string
	// OtherVersion, if set, is a second API version at which the type is served, with the same fields.
	OtherVersion string
	New          func() Resource
	Names        *regexp.Regexp
	// Placement says what the location field holds.
	Placement Placement
	// EdgeZones says that the type takes an extendedLocation.
	EdgeZones bool
	Protocol  Protocol

	// Create, Update and Delete are the paces of these operations.
	Create, Update, Delete Pace
	// CreatePace, if set, replaces Create for one resource.
	CreatePace func(Resource) Pace
	// RepeatIs201 makes a PUT that changes nothing answer as a create does.
	RepeatIs201 bool
	// CreateIs200 makes a create answer as an update does.
	CreateIs200 bool
	// Patchable types take a PATCH of more than their tags.
	Patchable bool
	// BlocksParent makes the parent refuse deletion while this child exists.
	BlocksParent bool
	// Enter, if set, may refuse any request to the type once the caller is authorized.
	Enter func(c *Cloud, req *Request, id ID) error
	// Attributes, if set, tells the conditions of role assignments about a request. stored may be nil.
	Attributes func(req *Request, stored Resource) Attributes
	// Missing, if set, replaces the error for a name that does not exist.
	Missing func(ID) *Error
	// InUse is the error for deleting what another resource refers to. If nil, that is allowed.
	InUse func(id, by string) *Error
	// Limits are the provider's throttling policies, by HTTP method or "LIST".
	Limits map[string]Limit

	Inline []Inline
	// Actions are keyed by method and lower-case last segment, such as "POST start".
	Actions map[string]Action
	// List, if set, picks the members of a collection, sorted by ID, and reads $filter.
	List func(c *Cloud, req *Request, scope string) ([]Resource, error)
}

// Action answers a request below a stored resource.
type Action func(c *Cloud, req *Request, r Resource) (*Response, error)

// Placement is how a type relates to regions.
type Placement int

// The placements. Only regional and global resources show in a group's list of resources.
const (
	Regional Placement = iota
	Global
	Unplaced
)

// Pace is how long an operation takes in Azure, and the Retry-After that it is polled at.
type Pace struct{ Takes, RetryAfter time.Duration }

// Seconds returns a pace.
func Seconds(takes, retryAfter time.Duration) Pace {
	return Pace{takes * time.Second, retryAfter * time.Second}
}

// Protocol is the way in which a provider runs and shows its operations.
// The zero Protocol is synchronous and has no ETags.
type Protocol struct {
	// StatusPath gives the path of Azure-AsyncOperation, and ResultPath that of Location.
	StatusPath, ResultPath func(r *Envelope, operation string) string
	// Creating and Updating are the provisioning states during a PUT.
	Creating, Updating string
	// Running is the status of an unfinished operation, if not InProgress.
	Running string
	// Accepted makes a PUT answer 202, with Location too.
	Accepted bool
	// Receipt, if set, gives the body of that answer, in place of the resource.
	Receipt func() any
	// Queued runs the operations of a resource and its children one after another.
	Queued bool
	// AlwaysPace sends Retry-After even for an operation that has ended.
	AlwaysPace bool
	// DeleteByLocation leaves Azure-AsyncOperation out of a DELETE's reply.
	DeleteByLocation bool
	// Timed adds the name, times and output to an operation's status.
	Timed bool
	// TagsAtOnce finishes a PUT that changes nothing but tags before it replies.
	TagsAtOnce bool
	// ETag gives the ETag of a resource's nth version.
	ETag func(n int) string
	// Counted ETags change only with the content; others also when an operation starts or ends.
	Counted bool
	// Busy may refuse a request that meets a running operation.
	Busy func(method, id string) *Error
	// Superseded is how a running PUT ends when another write overtakes it. If nil, writes queue.
	Superseded *Error
	// Poll throttles the polling of operations.
	Poll Limit
}

// ProviderPath returns a StatusPath or ResultPath below the location of the resource's provider.
func ProviderPath(segment string) func(*Envelope, string) string {
	return func(r *Envelope, operation string) string {
		return ParseID(r.ID).SubscriptionID() + "/providers/" + namespace(r.Type) +
			"/locations/" + r.Location + "/" + segment + "/" + operation
	}
}

// Refuses returns an InUse that gives this status and code.
func Refuses(status int, code string) func(id, by string) *Error {
	return func(id, by string) *Error {
		return Errorf(status, code, "%s is in use by %s and cannot be deleted.", id, by)
	}
}

// Acts adapts a method of a resource to an Action.
func Acts[R Resource](method func(R, *Cloud, *Request) (*Response, error)) Action {
	return func(c *Cloud, req *Request, r Resource) (*Response, error) { return method(r.(R), c, req) }
}

// clone copies a resource's JSON fields and its envelope.
func (t *Type) clone(r Resource) Resource {
	out := t.New()
	if err := json.Unmarshal(JSON(r), out); err != nil {
		panic(err)
	}
	meta := out.Meta()
	meta.UID, meta.Created, meta.Caller = r.Meta().UID, r.Meta().Created, r.Meta().Caller
	return out
}

func (t *Type) checkVersion(req *Request) error {
	if t.OtherVersion != "" && req.Query.Get("api-version") == t.OtherVersion {
		return nil
	}
	return checkVersion(req, t.Version, t.Name)
}

func checkVersion(req *Request, version, what string) error {
	if got := req.Query.Get("api-version"); got != version {
		return gateway(http.StatusBadRequest, "InvalidApiVersionParameter",
			"The api-version '%s' is invalid for %s. The supported version is '%s'.", got, what, version)
	}
	return nil
}
