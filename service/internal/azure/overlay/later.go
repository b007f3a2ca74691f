package overlay

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Later stands for a value, or a part of a name, that is known only once the plan is applied.
const Later = "(known after apply)"

// complete gives a resource the outputs of Azure's that the operator needs to go on.
func (o *Overlay) complete(id model.ID, resource document, fresh bool) {
	switch {
	case isRoot(id, model.VirtualMachines), isRoot(id, model.ScaleSets), id.In("extensions"):
		o.completeCompute(resource)
	case id.Is(model.LoadBalancers):
		o.completeAddresses(id, resource, "frontendIPConfigurations")
	case id.Is(model.NetworkInterfaces):
		o.completeAddresses(id, resource, "ipConfigurations")
	case !fresh:
	case id.Is(model.PublicIPs):
		address := o.address
		if resource.text("properties.publicIPAddressVersion") == "IPv6" {
			address = o.ipv6Address
		}
		resource.set("properties.ipAddress", address())
		if resource.text("properties.dnsSettings.domainNameLabel") != "" {
			resource.set("properties.dnsSettings.fqdn", cmp.Or(o.config.Host(resource.owner()), o.standIn(o.guid()+".invalid")))
		}
	case id.Is(model.Identities):
		resource.set("properties.principalId", o.standIn(o.guid()))
		resource.set("properties.clientId", o.standIn(o.guid()))
	case id.Is(model.RoleAssignments) && o.later.Has(resource.text("properties.principalId")):
		o.standIn(id.Name()) // It is derived from the principal.
	case id.Is(model.Snapshots) && timestamp.MatchString(id.Name()):
		o.standIn(timestamp.FindString(id.Name()))
	}
}

var timestamp = regexp.MustCompile(`\d{8}-\d{6}$`)

func (o *Overlay) completeAddresses(id model.ID, resource document, collection string) {
	for _, config := range resource.items("properties." + collection) {
		if config.id() == "" {
			config["id"] = string(id.Child(collection, config.text("name")))
		}
		switch {
		case config.part("properties.subnet") == nil || config.text("properties.privateIPAddress") != "":
		case config.text("properties.privateIPAddressVersion") == "IPv6":
			config.set("properties.privateIPAddress", o.ipv6Address())
		default:
			config.set("properties.privateIPAddress", o.address())
		}
	}
}

func (o *Overlay) standIn(value string) string {
	o.later, o.revealer = o.later.Insert(value), nil
	return value
}

// guid returns one that no other call has returned, and that Azure's random ones are not.
func (o *Overlay) guid() string {
	o.serial++
	return fmt.Sprintf("00000000-0000-0000-0000-%012x", o.serial)
}

// address returns a stand-in from a range that is reserved for future use. All have the same
// length, so none is part of another. Names of firewall rules hold them with hyphens.
func (o *Overlay) address() string {
	o.serial++
	address := fmt.Sprintf("240.%d.%d.%d", 100+o.serial/10000%100, 100+o.serial/100%100, 100+o.serial%100)
	o.standIn(strings.ReplaceAll(address, ".", "-"))
	return o.standIn(address)
}

// ipv6Address returns a stand-in from the range for documentation, in its canonical form and of one length.
func (o *Overlay) ipv6Address() string {
	o.serial++
	return o.standIn(fmt.Sprintf("2001:db8::%x:%x", 0x1000+o.serial>>12, 0x1000+o.serial&0xfff))
}

// Reveal returns text with Later in place of each stand-in. It must not be called while requests are served by another goroutine.
func (o *Overlay) Reveal(text string) string {
	if o.revealer == nil {
		var pairs []string
		for standIn := range o.later {
			pairs = append(pairs, standIn, Later)
		}
		o.revealer = strings.NewReplacer(pairs...)
	}
	return o.revealer.Replace(text)
}
