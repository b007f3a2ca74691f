package network

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// Port is a private address in a subnet: that of a NIC, a scale set instance or an internal frontend.
type Port struct {
	// ID is that of the IP configuration.
	ID            string
	Subnet        string
	Address       netip.Addr
	SecurityGroup *arm.Link
	Pools         []arm.Link
}

// PortOwner is a resource that has ports. Its Refs must include theirs.
type PortOwner interface{ Ports() []Port }

// Refs returns what the port depends on, and the key of its address.
func (p Port) Refs() []arm.Ref {
	return append(p.Links(), arm.Ref{From: p.ID, To: addressKey(p.Address)})
}

// Links returns what the port depends on.
func (p Port) Links() []arm.Ref {
	refs := refsTo(p.ID, &arm.Link{ID: p.Subnet}, p.SecurityGroup)
	for _, pool := range p.Pools {
		refs = append(refs, arm.Ref{From: p.ID, To: pool.ID})
	}
	return refs
}

func (p Port) vnet() string { return arm.ParseID(p.Subnet).Parent }

func addressKey(address netip.Addr) string { return "address:" + address.String() }

// portsAt returns the ports that refer to a subnet, a pool or an address key.
func portsAt(c *arm.Cloud, key string) []Port {
	var ports []Port
	for _, ref := range c.Referrers(key) {
		if owner, ok := ref.Owner.(PortOwner); ok {
			ports = append(ports, slices.DeleteFunc(owner.Ports(), func(p Port) bool { return p.ID != ref.From })...)
		}
	}
	return ports
}

// Attach checks the references of a resource's port, corrects their spelling, and returns its subnet.
func Attach(c *arm.Cloud, from *arm.Envelope, subnet, securityGroup *arm.Link, pools []arm.Link) (*Subnet, error) {
	s, err := resolve[*Subnet](c, from, subnet)
	if err != nil {
		return nil, err
	}
	vnet := arm.ParseID(s.ID).Parent
	for i := range pools {
		if err := check[*BackendPool](c, from, &pools[i]); err != nil {
			return nil, err
		}
		lb := arm.Find[*LoadBalancer](c, arm.ParseID(pools[i].ID).Parent)
		if slices.ContainsFunc(append(lb.Ports(), portsAt(c, pools[i].ID)...), func(p Port) bool { return !arm.Same(p.vnet(), vnet) }) {
			return nil, arm.Invalid("BackendIPConfigurationsDontUseSameVnet", "The backends and frontends of %s must share a virtual network.", lb.ID)
		}
	}
	return s, cmp.Or(checkBalancers(c, from, pools), check[*SecurityGroup](c, from, securityGroup))
}

// checkBalancers holds a port to one public and one internal load balancer.
func checkBalancers(c *arm.Cloud, from *arm.Envelope, pools []arm.Link) error {
	byKind := map[bool]*LoadBalancer{}
	for _, pool := range pools {
		lb := arm.Find[*LoadBalancer](c, arm.ParseID(pool.ID).Parent)
		internal := len(lb.Ports()) > 0
		if other := byKind[internal]; other != nil && other != lb {
			return arm.Invalid("NetworkInterfaceUsesMultipleLoadBalancersOfSameType",
				"%s references more than one load balancer of the same type (internal or public): %s, %s.", from.ID, other.ID, lb.ID)
		}
		byKind[internal] = lb
	}
	return nil
}

// usable reports whether an address is in the subnet and not among the first four and the last.
func (s *Subnet) usable(address netip.Addr) bool {
	return slices.ContainsFunc(s.prefixes, func(p netip.Prefix) bool {
		return p.Contains(address.Prev().Prev().Prev().Prev()) && p.Contains(address.Next())
	})
}

// Free yields the subnet's addresses that no port has, lowest first.
func (s *Subnet) Free(c *arm.Cloud) iter.Seq[netip.Addr] {
	return func(yield func(netip.Addr) bool) {
		for _, prefix := range s.prefixes {
			for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
				if s.usable(address) && s.holder(c, address) == "" && !yield(address) {
					return
				}
			}
		}
	}
}

// Full is the error for a subnet without enough addresses.
func (s *Subnet) Full() error {
	return arm.Invalid("SubnetIsFull", "Subnet %s with address prefix %v does not have enough capacity.", s.Name, s.prefixes)
}

func (s *Subnet) holder(c *arm.Cloud, address netip.Addr) string {
	for _, port := range portsAt(c, addressKey(address)) {
		if arm.Same(port.Subnet, s.ID) {
			return port.ID
		}
	}
	return ""
}

// privateAddress is the part of an IP configuration that asks for an address.
type privateAddress struct {
	Address string `json:"privateIPAddress,omitempty"`
	Method  string `json:"privateIPAllocationMethod"`
	Version string `json:"privateIPAddressVersion,omitempty"`
}

// assign gives the port with this ID its address. Those in taken went to the same request.
func (a *privateAddress) assign(c *arm.Cloud, id string, s *Subnet, taken []netip.Addr) error {
	if err := arm.Enum("privateIPAddressVersion", &a.Version, "IPv4"); err != nil {
		return err
	}
	if err := arm.Enum("privateIPAllocationMethod", &a.Method, "Dynamic", "Static"); err != nil {
		return err
	}
	if a.Method == "Static" {
		return a.checkStatic(c, id, s, taken)
	}
	for _, port := range portsAt(c, s.ID) {
		if arm.Same(port.ID, id) {
			a.Address = port.Address.String()
			return nil
		}
	}
	for address := range s.Free(c) {
		if !slices.Contains(taken, address) {
			a.Address = address.String()
			return nil
		}
	}
	return s.Full()
}

func (a *privateAddress) checkStatic(c *arm.Cloud, id string, s *Subnet, taken []netip.Addr) error {
	address := a.parsed()
	switch holder := s.holder(c, address); {
	case !slices.ContainsFunc(s.prefixes, func(p netip.Prefix) bool { return p.Contains(address) }):
		return arm.Invalid("PrivateIPAddressNotInSubnet", "Private static IP address '%s' does not belong to the range of subnet %s.", a.Address, s.ID)
	case !s.usable(address):
		return arm.Invalid("PrivateIPAddressInReservedRange", "Private static IP address %s falls within the reserved range of subnet %s.", address, s.ID)
	case holder != "" && !arm.Same(holder, id), slices.Contains(taken, address):
		return arm.Invalid("PrivateIPAddressInUse", "IP configuration %s is using the private IP address %s, which is already allocated. %s", id, address, holder)
	}
	return nil
}

func (a *privateAddress) parsed() netip.Addr {
	address, _ := netip.ParseAddr(a.Address) // The zero address is in no subnet.
	return address
}
