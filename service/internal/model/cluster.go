package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// APIPort is the port of every cluster's API.
const APIPort = 6443

var (
	clusterFields = append([]string{"paused", "clusterNetwork", "controlPlaneEndpoint", "controlPlaneRef", "infrastructureRef"}, topologyFields...)

	azureClusterFields = slices.Concat([]string{
		"subscriptionID", "identityRef", "resourceGroup", "location", "azureEnvironment", "additionalTags", "failureDomains",
		"controlPlaneEnabled", "controlPlaneEndpoint", "extendedLocation",
		"networkSpec.vnet.name", "networkSpec.vnet.resourceGroup", "networkSpec.vnet.cidrBlocks", "networkSpec.vnet.tags",
		"networkSpec.vnet.peerings",
		"networkSpec.subnets[].name", "networkSpec.subnets[].role", "networkSpec.subnets[].cidrBlocks",
		"networkSpec.subnets[].securityGroup.name", "networkSpec.subnets[].securityGroup.id", "networkSpec.subnets[].securityGroup.securityRules",
		"networkSpec.subnets[].routeTable.name", "networkSpec.subnets[].routeTable.id",
		"networkSpec.subnets[].natGateway.name", "networkSpec.subnets[].natGateway.id", "networkSpec.subnets[].natGateway.zones",
		"networkSpec.subnets[].natGateway.ip.name", "networkSpec.subnets[].serviceEndpoints", "networkSpec.subnets[].privateEndpoints",
		"networkSpec.apiServerLB.availabilityZones", "networkSpec.additionalAPIServerLBPorts",
		"networkSpec.apiServerLB.type", "networkSpec.apiServerLB.sku", "networkSpec.apiServerLB.name",
		"networkSpec.apiServerLB.idleTimeoutInMinutes", "networkSpec.apiServerLB.backendPool.name",
		"networkSpec.apiServerLB.frontendIPs[].name", "networkSpec.apiServerLB.frontendIPs[].privateIP",
		"networkSpec.apiServerLB.frontendIPs[].publicIP.name", "networkSpec.apiServerLB.frontendIPs[].publicIP.dnsName",
		"networkSpec.privateDNSZone", "networkSpec.privateDNSZoneName", "networkSpec.privateDNSZoneResourceGroup",
	}, under("networkSpec.nodeOutboundLB.", outboundFields), under("networkSpec.controlPlaneOutboundLB.", outboundFields), bastionFields, upstreamClusterFields)
)

// Settings are the daemon's settings that manifests fall back on.
type Settings struct {
	Installation   string
	Cloud          string
	TenantID       string
	SubscriptionID string
	IPAM           IPAM
	// Shard, if set, is the value that objects must have in Cluster API's label watch-filter.
	Shard string
	// Namespace, if set, is the only one that the daemon watches.
	Namespace string
}

// Cluster is what a Cluster and its AzureCluster ask for.
type Cluster struct {
	// Key names the Cluster object.
	Key types.NamespacedName
	Placement
	// GroupNamed says that the manifest names the group, so that it may be someone else's.
	GroupNamed bool
	Tags       Tags
	// Zones are those that masters may use. Empty means all but AvoidedZones.
	Zones, AvoidedZones []string
	Network             Network
	API                 API
	Kubernetes
}

// Kubernetes is what the Cluster object itself asks for.
type Kubernetes struct {
	Pods, Services Ranges
	DNSDomain      string
	AddOns         AddOns
	Window         Window
	// ControlPlane names the KubeadmControlPlane of a cluster from stock manifests.
	ControlPlane string
}

// AddOns says which add-ons the operator installs.
type AddOns struct {
	CloudProvider, PodNetwork, DiskDriver bool
	// DiskDriverByDefault says that no annotation asks for the disk driver. A cluster that is older than that add-on then goes without.
	DiskDriverByDefault bool
}

// LeftToUser reports whether no node becomes Ready until the user has installed something.
func (a AddOns) LeftToUser() bool { return !a.CloudProvider || !a.PodNetwork }

// NewCluster reads a cluster's two manifests. Its error is an *InvalidError.
func NewCluster(settings Settings, cluster *clusterv1.Cluster, infra *infrav1.AzureCluster) (Cluster, error) {
	var p validator
	c := Cluster{Key: types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.Name}}
	recorded, _ := PlacementOf(infra)
	p.in(KindCluster, cluster.Name, func() {
		c.Kubernetes = p.kubernetes(cluster)
		// The Windows workers come last in upstream's files, and would be refused only once the masters are being built.
		if recorded == nil && cluster.Labels["windows"] == "enabled" {
			p.add(field.NewPath("metadata", "labels").Key("windows"), "Windows nodes are not supported: use a template for Linux, or remove this label to build the rest")
		}
	})

	spec := infra.Spec
	refuseUnsupported(&p, KindAzureCluster, &spec)
	oneOf(&p, specPath.Child("azureEnvironment"), spec.AzureEnvironment, settings.Cloud)
	if !spec.ControlPlaneEnabled {
		p.add(specPath.Child("controlPlaneEnabled"), "a cluster without masters is not supported: write true")
	}

	// A cluster stays in its subscription when the daemon's default changes.
	if recorded != nil {
		settings.SubscriptionID = recorded.SubscriptionID
	}
	subscription := cmp.Or(strings.TrimSpace(spec.SubscriptionID), settings.SubscriptionID)
	c.Placement = Placement{
		Object:         objectKey(infra),
		Cluster:        cluster.Name,
		Infrastructure: p.name(field.NewPath("metadata", "name"), infra.Name, objectName),
		SubscriptionID: strings.ToLower(p.name(specPath.Child("subscriptionID"), subscription, guid)),
		ResourceGroup:  p.nameOr(specPath.Child("resourceGroup"), spec.ResourceGroup, infra.Name, groupName),
		Identity:       p.identityRef(infra, spec.IdentityRef),
		Location:       p.location(specPath.Child("location"), spec.Location),
		EdgeZone:       p.edgeZone(spec),
	}
	c.GroupNamed = spec.ResourceGroup != ""
	c.Tags = p.tags(specPath.Child("additionalTags"), nil, spec.AdditionalTags)
	for zone, domain := range spec.FailureDomains {
		if domain.ControlPlane {
			c.Zones = append(c.Zones, zone)
		} else {
			c.AvoidedZones = append(c.AvoidedZones, zone)
		}
	}
	c.AvoidedZones = p.zones(specPath.Child("failureDomains"), c.AvoidedZones)
	c.Zones = p.zones(specPath.Child("failureDomains"), c.Zones)

	c.API = p.api(c, infra)
	c.Network, c.Fixed = p.network(c, infra)
	p.upstreamIDs(c, spec)
	c.Network.VNetBits = p.bits(infra.Annotations, VNetPrefixAnnotation, settings.IPAM.VNetPrefix)
	c.Network.SubnetBits = p.bits(infra.Annotations, SubnetPrefixAnnotation, settings.IPAM.SubnetPrefix)
	c.VNet, c.Elsewhere = c.Network.VNet.ID, c.elsewhere()
	maps.Copy(c.Fixed, c.fixed())
	maps.Copy(c.Fixed, c.API.fixed())
	return c, p.err()
}

func (p *validator) edgeZone(spec infrav1.AzureClusterSpec) string {
	if spec.ExtendedLocation == nil {
		return ""
	}
	path := specPath.Child("extendedLocation")
	oneOf(p, path.Child("type"), spec.ExtendedLocation.Type, "EdgeZone")
	if len(spec.FailureDomains) > 0 {
		p.add(specPath.Child("failureDomains"), "an edge zone has no availability zones: remove this field")
	}
	return p.name(path.Child("name"), NormalLocation(spec.ExtendedLocation.Name), edgeZoneName)
}

// MayCreate reports whether the operator creates a missing security group, route table or NAT gateway where the ID
// puts it. One in any other group than those that a name leads to must exist.
func (c Cluster) MayCreate(id ID) bool {
	return id.GroupID().Equal(c.Group()) || (id.GroupID().Equal(c.Network.VNet.ID.GroupID()) && !id.Is(NATGateways))
}

func (c Cluster) elsewhere() (ids []ID) {
	n := c.Network
	for _, ref := range []Ref{n.ControlPlaneSecurityGroup, n.NodeSecurityGroup, n.ControlPlaneRouteTable, n.RouteTable, c.API.DNSZone} {
		if ref.ID != "" && (ref == c.API.DNSZone || c.MayCreate(ref.ID)) && !ref.ID.GroupID().Equal(c.Group()) && !slices.Contains(ids, ref.ID) {
			ids = append(ids, ref.ID)
		}
	}
	return ids
}

// MasterZones returns the zones for masters, given those that are on offer.
func (c Cluster) MasterZones(offered []string) []string {
	if len(c.Zones) > 0 {
		return c.Zones
	}
	return slices.DeleteFunc(slices.Clone(offered), func(zone string) bool { return slices.Contains(c.AvoidedZones, zone) })
}

const fixedPods = "the Cluster's spec.clusterNetwork.pods"

// PodRanges returns those that an AzureCluster's placement has on record.
func (p Placement) PodRanges() []string {
	return strings.FieldsFunc(p.Fixed[fixedPods], func(r rune) bool { return r == ',' })
}

// fixed returns the settings that machines are built around.
func (k Kubernetes) fixed() map[string]string {
	return map[string]string{
		fixedPods: k.Pods.String(),
		"the Cluster's spec.clusterNetwork.services":      k.Services.String(),
		"the Cluster's spec.clusterNetwork.serviceDomain": k.DNSDomain,
	}
}

// CheckCluster returns an *InvalidError for what is wrong with the Cluster object alone.
func CheckCluster(cluster *clusterv1.Cluster) error {
	var p validator
	p.kubernetes(cluster)
	p.topology(cluster)
	p.deletionPolicy(cluster)
	p.window(cluster, WindowAnnotation)
	p.backups(cluster)
	p.hibernation(cluster)
	p.time(cluster, RotateAfterAnnotation)
	p.rolloutOverrides(cluster)
	return p.err()
}

func (p *validator) kubernetes(cluster *clusterv1.Cluster) Kubernetes {
	refuseUnsupported(p, KindCluster, &cluster.Spec)
	p.name(field.NewPath("metadata", "name"), cluster.Name, objectName)
	if ref := cluster.Spec.ControlPlaneRef; ref.IsDefined() && ref != MastersRef(cluster.Name) && ControlPlaneOf(cluster) == "" {
		p.add(specPath.Child("controlPlaneRef"), "name a %s, or remove this field to use the AzureMachine %s", KindControlPlane, cluster.Name+MastersSuffix)
	}

	network, path := cluster.Spec.ClusterNetwork, specPath.Child("clusterNetwork")
	k := Kubernetes{
		DNSDomain:    strings.ToLower(cmp.Or(network.ServiceDomain, "cluster.local")),
		Window:       WindowOrClosed(cluster),
		AddOns:       p.addOns(cluster),
		ControlPlane: ControlPlaneOf(cluster),
	}
	if network.APIServerPort != 0 && network.APIServerPort != APIPort {
		p.add(path.Child("apiServerPort"), "only %d is supported", APIPort)
	}
	k.Pods, k.Services = p.clusterRanges(path, network)
	if len(validation.IsDNS1123Subdomain(k.DNSDomain)) > 0 {
		p.add(path.Child("serviceDomain"), "%q is not a DNS name", network.ServiceDomain)
	}
	return k
}

// addOns are off by default with stock manifests, whose users install their own.
func (p *validator) addOns(cluster *clusterv1.Cluster) AddOns {
	byDefault := ControlPlaneOf(cluster) == ""
	return AddOns{
		CloudProvider: p.switchedOn(cluster.Annotations, CloudProviderAnnotation, byDefault),
		PodNetwork:    p.switchedOn(cluster.Annotations, PodNetworkAnnotation, byDefault),
		DiskDriver:    p.switchedOn(cluster.Annotations, DiskDriverAnnotation, byDefault),

		DiskDriverByDefault: byDefault && strings.TrimSpace(cluster.Annotations[DiskDriverAnnotation]) == "",
	}
}

// MastersRef returns the controlPlaneRef of the named Cluster.
func MastersRef(cluster string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{
		APIGroup: infrav1.GroupVersion.Group, Kind: KindAzureMachine, Name: cluster + MastersSuffix,
	}
}

// RefersTo reports whether ref names an object of one of Azure's kinds.
func RefersTo(ref clusterv1.ContractVersionedObjectReference, kind string) bool {
	return ref.APIGroup == infrav1.GroupVersion.Group && ref.Kind == kind
}
