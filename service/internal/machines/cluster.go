package machines

import (
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Cluster returns what a machine is told of its cluster. identity is the one
// that software on the machine uses with Azure, if any.
func Cluster(settings model.Settings, c model.Cluster, identity model.ID) bootstrap.Cluster {
	network := c.Network
	return bootstrap.Cluster{
		Name: c.Key.Name, Host: c.API.Host, Port: model.APIPort, Private: c.API.Private,
		Pods: c.Pods, Services: c.Services, DNSDomain: c.DNSDomain,
		Cloud: bootstrap.CloudConfig{
			Cloud: settings.Cloud, TenantID: settings.TenantID,
			SubscriptionID: c.SubscriptionID, ResourceGroup: c.ResourceGroup, Location: c.Location,
			VNetName: c.VNet.Name(), VNetResourceGroup: c.VNet.GroupID().Name(),
			// Internal Services get their addresses here: it is the one subnet that never goes.
			SubnetName:                 network.ControlPlane.ID.Name(),
			SecurityGroupName:          network.NodeSecurityGroup.ID.Name(),
			SecurityGroupResourceGroup: network.NodeSecurityGroup.ID.GroupID().Name(),
			RouteTableName:             network.RouteTable.ID.Name(),
			Identity:                   string(identity),
		},
	}
}

// CheckZones returns a stall unless the size is offered in all the zones. field is where the manifest lists them.
func CheckZones(field string, zones []string, size azure.Size) error {
	for _, zone := range zones {
		if !slices.Contains(size.Zones, zone) {
			return chain.Stalled(reason.UnknownZone, "%s: %s is not offered in zone %s of this region: choose from %q, or another vmSize",
				field, size.Name, zone, size.Zones)
		}
	}
	return nil
}
