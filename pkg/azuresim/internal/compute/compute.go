// Package compute simulates Microsoft.Compute: disks, virtual machines and scale sets.
package compute

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/network"
)

// The API versions that the operator and Azure's cloud provider use.
const version, cloudProviderVersion = "2026-04-01", "2025-04-01"

var machineNames = regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]{0,62}\w)?$`)

var protocol = arm.Protocol{
	StatusPath: arm.ProviderPath("operations"),
	ResultPath: arm.ProviderPath("operations"),
	Creating:   arm.Creating,
	Updating:   arm.Updating,
	Timed:      true,
	ETag:       func(n int) string { return strconv.Quote(strconv.Itoa(n)) },
	Counted:    true,
	Superseded: arm.Conflict("OperationPreempted", "Operation execution has been preempted by a more recent operation."),
	Poll:       arm.Limit{Policy: "GetOperation", Resource: 45, Subscription: 15000},
}

// inUse is how Compute refuses to delete what a machine needs.
var inUse = arm.Refuses(http.StatusConflict, "OperationNotAllowed")

// Provider is what Compute's resources share. Its exported methods take the cloud's lock.
type Provider struct {
	cloud  *arm.Cloud
	wiring *network.Wiring
	host   fabric.Host
	dir    string
	signIn SignIn

	// These are guarded by the cloud's lock.
	quotas                map[string]int      // by subscription
	shortages             map[string]int      // likewise: the allocations that are yet to fail
	withoutTerms          map[string]bool     // likewise
	withdrawn             map[string][]string // likewise: the names of images, in lower case
	withoutHostEncryption map[string]bool     // likewise
	familyQuotas          map[familyKey]int
	machines              map[*machine]bool
	deleted               map[string]time.Time // by scale set
}

// SignIn returns the object ID of the service principal that has the client ID and the secret.
type SignIn func(clientID, secret string) (string, error)

// NewProvider returns a provider that keeps disks under dir and runs machines on host.
func NewProvider(c *arm.Cloud, wiring *network.Wiring, dir string, host fabric.Host, signIn SignIn) *Provider {
	return &Provider{
		cloud: c, wiring: wiring, host: host, dir: dir, signIn: signIn,
		quotas: map[string]int{}, shortages: map[string]int{}, machines: map[*machine]bool{}, deleted: map[string]time.Time{},
		withoutTerms: map[string]bool{}, withdrawn: map[string][]string{}, familyQuotas: map[familyKey]int{},
		withoutHostEncryption: map[string]bool{},
	}
}

// Close powers every machine off. The cloud must have been closed.
func (p *Provider) Close() {
	var stopping sync.WaitGroup
	p.cloud.Lock()
	for m := range p.machines {
		stopping.Go(m.halt)
	}
	p.cloud.Unlock()
	stopping.Wait()
}

// Console returns the serial log of a machine's latest boot, or "" if it has had none.
func (p *Provider) Console(machineID string) string {
	var guest fabric.Guest
	p.cloud.Lock()
	if r := arm.Find[powered](p.cloud, machineID); r != nil {
		guest = r.power().guest
	}
	p.cloud.Unlock()
	if guest == nil {
		return ""
	}
	return guest.Console()
}

func invalidParameter(target, format string, args ...any) error {
	return arm.Invalid("InvalidParameter", format, args...).At(target)
}

func notAllowed(format string, args ...any) error {
	return arm.Conflict("OperationNotAllowed", format, args...)
}

func notSupported(format string, args ...any) error {
	return arm.Invalid("NotSupported", format, args...)
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// clone copies the JSON fields of a value.
func clone[T any](value *T) *T {
	var out T
	_ = json.Unmarshal(arm.JSON(value), &out) // It reads what it has just written.
	return &out
}

// zoneOf returns the zone of a resource that has at most one.
func zoneOf(zones []string) string {
	if len(zones) == 0 {
		return ""
	}
	return zones[0]
}

// unchanged refuses a change of an immutable property.
func unchanged[T any](property string, old, next T) error {
	if !arm.Same(string(arm.JSON(old)), string(arm.JSON(next))) {
		return arm.Immutable(property)
	}
	return nil
}
