package model

import "strings"

// Type is a type of Azure resource.
type Type string

// The top-level types that the operator uses.
const (
	VirtualNetworks           Type = "Microsoft.Network/virtualNetworks"
	SecurityGroups            Type = "Microsoft.Network/networkSecurityGroups"
	RouteTables               Type = "Microsoft.Network/routeTables"
	NATGateways               Type = "Microsoft.Network/natGateways"
	PublicIPs                 Type = "Microsoft.Network/publicIPAddresses"
	LoadBalancers             Type = "Microsoft.Network/loadBalancers"
	PrivateLinkServices       Type = "Microsoft.Network/privateLinkServices"
	NetworkInterfaces         Type = "Microsoft.Network/networkInterfaces"
	PrivateDNSZones           Type = "Microsoft.Network/privateDnsZones"
	PrivateEndpoints          Type = "Microsoft.Network/privateEndpoints"
	BastionHosts              Type = "Microsoft.Network/bastionHosts"
	ApplicationSecurityGroups Type = "Microsoft.Network/applicationSecurityGroups"
	VirtualMachines           Type = "Microsoft.Compute/virtualMachines"
	ScaleSets                 Type = "Microsoft.Compute/virtualMachineScaleSets"
	Disks                     Type = "Microsoft.Compute/disks"
	Snapshots                 Type = "Microsoft.Compute/snapshots"
	Identities                Type = "Microsoft.ManagedIdentity/userAssignedIdentities"
	RoleAssignments           Type = "Microsoft.Authorization/roleAssignments"
	Deployments               Type = "Microsoft.Resources/deployments"
)

// ID is the path of an Azure resource, or of a collection of them. Azure
// changes the case of IDs as it likes, so compare them with Equal.
type ID string

// Subscription returns the ID of a subscription.
func Subscription(id string) ID { return ID("/subscriptions/" + id) }

// Group returns the ID of a resource group in this subscription.
func (id ID) Group(name string) ID { return id.Child("resourceGroups", name) }

// All returns the collection of the resources of a type in this scope.
func (id ID) All(t Type) ID { return id + "/providers/" + ID(t) }

// Resource returns the ID of a top-level resource in this scope.
func (id ID) Resource(t Type, name string) ID { return id.All(t) + "/" + ID(name) }

// Children returns a collection of this resource, such as a VNet's "subnets".
func (id ID) Children(collection string) ID { return id + "/" + ID(collection) }

// Child returns the ID of a member of Children.
func (id ID) Child(collection, name string) ID { return id.Children(collection) + "/" + ID(name) }

// Name returns the ID's last segment.
func (id ID) Name() string { return string(id[strings.LastIndexByte(string(id), '/')+1:]) }

// Equal reports whether both IDs name the same thing.
func (id ID) Equal(other ID) bool { return strings.EqualFold(string(id), string(other)) }

// Key returns a form of the ID that can be compared with ==.
func (id ID) Key() string { return strings.ToLower(string(id)) }

// Ptr returns the ID as the SDK's models hold it.
func (id ID) Ptr() *string { return new(string(id)) }

// IDOf returns the ID that a field of an SDK model holds, or "".
func IDOf(field *string) ID {
	if field == nil {
		return ""
	}
	return ID(*field)
}

// SubscriptionID returns the subscription's GUID.
func (id ID) SubscriptionID() string { return id.head(2).Name() }

// GroupID returns the ID of the group that holds the resource.
func (id ID) GroupID() ID { return id.head(4) }

// Root returns the top-level resource that the ID names or lies within.
func (id ID) Root() ID {
	scope, rest, ok := id.split()
	if !ok {
		return id
	}
	return id[:len(scope)+len("/providers")+len(rest.head(3))]
}

// Type returns the type of the ID's Root in the ID's own case, or "" for a
// subscription or group.
func (id ID) Type() Type {
	_, rest, _ := id.split()
	return Type(strings.TrimPrefix(string(rest.head(2)), "/"))
}

// Is reports whether the ID's Root is of the type.
func (id ID) Is(t Type) bool { return strings.EqualFold(string(id.Type()), string(t)) }

// Describe names the resource for people, such as "virtualNetworks/demo-vnet/subnets/workers".
func (id ID) Describe() string {
	_, rest, ok := id.split()
	if !ok {
		return strings.TrimPrefix(string(id[len(id.head(2)):]), "/")
	}
	return strings.TrimPrefix(string(rest[len(rest.head(1)):]), "/")
}

// split cuts the ID at its last provider. Segments alternate between keys and
// names, so a resource that is named "providers" is not mistaken for one.
func (id ID) split() (scope, rest ID, ok bool) {
	scope = id
	for isKey, at := false, 0; at < len(id); isKey = !isKey {
		segment, _, _ := strings.Cut(string(id[at:]), "/")
		if isKey && strings.EqualFold(segment, "providers") {
			scope, rest, ok = id[:at-1], id[at+len(segment):], true
		}
		at += len(segment) + 1
	}
	return scope, rest, ok
}

// head returns the first n segments.
func (id ID) head(n int) ID {
	for i := range len(id) {
		if id[i] == '/' {
			if n--; n < 0 {
				return id[:i]
			}
		}
	}
	return id
}

// Ref is a resource that the operator makes unless the manifest named it and it
// exists already, in which case it may be someone else's.
type Ref struct {
	ID    ID
	Named bool
}

// In reports whether the ID names a member of a child collection, such as "subnets".
func (id ID) In(collection string) bool { return strings.EqualFold(id.up().Name(), collection) }

// Parent returns the resource of which the ID names a child.
func (id ID) Parent() ID { return id.up().up() }

// MachineOf returns the VM that a Node's or a Machine's providerID names.
func MachineOf(providerID string) ID { return ID(strings.TrimPrefix(providerID, "azure://")) }

func (id ID) up() ID { return id[:max(0, strings.LastIndexByte(string(id), '/'))] }

// ProviderID returns the ID as the cloud provider writes it on a Node, with the group in lower case.
func (id ID) ProviderID() string {
	group := id.GroupID()
	return "azure://" + string(Subscription(id.SubscriptionID()).Group(strings.ToLower(group.Name()))+id[len(group):])
}
