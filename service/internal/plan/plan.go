// Package plan says what applying or deleting manifests would do. It decides
// nothing itself: the operator's own controllers run until they are idle, on overlays
// of Azure, the management cluster and the workload clusters, and the plan is
// what those then hold.
package plan

import (
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Plan is what would happen. Its JSON is the output of `plan -o json`.
type Plan struct {
	Installation string `json:"installation"`

	Objects   []Object         `json:"objects"`
	Ranges    []Range          `json:"ranges"`
	Resources []overlay.Change `json:"resources"`
	Machines  []Machine        `json:"machines"`
	Outages   []Outage         `json:"outages"`
	Quotas    []Quota          `json:"quotas"`
	// LeftOut counts the live objects that the manifests leave out, and that the plan does not prune.
	LeftOut int `json:"leftOut"`

	// Notes tell of gates, windows, pauses, drift, and what the plan had to assume.
	Notes []Remark `json:"notes"`
	// Waits and Problems are where the operator would stop, and so where the plan
	// does. A wait ends when something else happens; a problem needs a person.
	Waits    []Remark `json:"waits"`
	Problems []Remark `json:"problems"`
	// Unforeseen is what the plan leaves out, since it depends on Secrets that may not be read.
	Unforeseen []Remark `json:"unforeseen"`
}

// Empty reports whether the operator is known to have nothing to do.
func (p *Plan) Empty() bool {
	return len(p.Ranges)+len(p.Resources)+len(p.Machines)+len(p.Waits)+len(p.Problems)+len(p.Unforeseen) == 0
}

// Object is one of the manifests' that would change. Values are left out, since some are secret.
type Object struct {
	Action overlay.Action `json:"action"`
	// Object is a kind and a name, such as "Cluster shop/demo", wherever a plan has one.
	Object string   `json:"object"`
	Fields []string `json:"fields,omitempty"`
}

// Range is an address range that would be allocated or freed.
type Range struct {
	Action overlay.Action `json:"action"`
	CIDR   string         `json:"cidr"`
	Object string         `json:"object"`
	// Subnet is empty for the range of a VNet.
	Subnet string `json:"subnet,omitempty"`
}

// Machine is a master or a worker that would be created, replaced or deleted.
type Machine struct {
	Action overlay.Action `json:"action"`
	// Name is that of its node.
	Name   string   `json:"name"`
	ID     model.ID `json:"id"`
	Object string   `json:"object"`
	Size   string   `json:"size"`
	// Why completes the sentence "it is deleted because".
	Why string `json:"why,omitempty"`
	// Successor is the machine that replaces it, and Fields is how that differs.
	Successor string          `json:"successor,omitempty"`
	Fields    []overlay.Field `json:"fields,omitempty"`
}

// Outage is a time in which a cluster's API would not answer.
type Outage struct {
	Object string `json:"object"`
	// When completes the sentence "the API goes down".
	When string `json:"when"`
}

// Quota is one of Azure's quotas of cores of which more would be used.
type Quota struct {
	SubscriptionID string `json:"subscriptionID"`
	Location       string `json:"location"`
	Name           string `json:"name"`
	Used           int    `json:"used"`
	// Needed is the most cores beyond Used that the plan takes at one time.
	Needed int `json:"needed"`
	Limit  int `json:"limit"`
}

// Remark is something to tell the user, mostly about one object.
type Remark struct {
	File    string        `json:"file,omitempty"`
	Object  string        `json:"object,omitempty"`
	Reason  reason.Reason `json:"reason"`
	Message string        `json:"message"`
}
