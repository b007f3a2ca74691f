package compute

import (
	"cmp"
	"net/http"
	"reflect"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// refusePatch leaves PUT as the only way to update an instance.
func refusePatch(_ *arm.Cloud, req *arm.Request, id arm.ID) error {
	if req.Method == http.MethodPatch {
		return arm.NotSimulated("a PATCH of a %s", id.Type)
	}
	return nil
}

// Admit implements arm.Admitter. A PUT creates no instance, and keeps what it leaves out.
// Of all that it can change on Azure, only the backend pools are modelled.
func (i *Instance) Admit(c *arm.Cloud) error {
	old := arm.Find[*Instance](c, i.ID)
	if old == nil {
		return invalidParameter("instanceId", "The provided instanceId %s is not an active Virtual Machine Scale Set VM instanceId.", i.Name)
	}
	sent, was := i.Properties, old.Properties
	was.OS.redact()
	if err := cmp.Or(
		omittedOrSame("tags", i.Tags, old.Tags), omittedOrSame("sku", i.SKU, old.SKU), omittedOrSame("zones", i.Zones, old.Zones),
		omittedOrSame("hardwareProfile", sent.Hardware, was.Hardware), omittedOrSame("osProfile", sent.OS, was.OS), omittedOrSame("storageProfile", sent.Storage, was.Storage),
	); err != nil {
		return err
	}
	*i = *old
	if sent.Network.Interfaces == nil {
		return nil
	}
	if err := sent.Network.admit(c, &i.Envelope, i.model.size); err != nil {
		return err
	}
	i.Properties.Network, i.model.profile = sent.Network, old.model.profile.withNetwork(sent.Network)
	return omittedOrSame("networkProfileConfiguration", i.model.profile.networkWithoutPools(), old.model.profile.networkWithoutPools())
}

func omittedOrSame[T any](property string, sent, stored T) error {
	if reflect.ValueOf(sent).IsZero() || unchanged(property, stored, sent) == nil {
		return nil
	}
	return arm.NotSimulated("this change to the %s of a scale set instance", property)
}

func (p *vmProfile) networkWithoutPools() networkProfile {
	network := p.clone().Network
	network.Interfaces[0].Properties.IPConfigurations[0].Properties.Pools = nil
	return network
}
