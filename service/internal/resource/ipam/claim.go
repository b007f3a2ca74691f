package ipam

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// globalScope is the scope of VNets' ranges. That of a subnet's is its VNet's ID.
const globalScope = "global"

// What an AddressRange carries beside its spec.
const (
	// networkLabel holds a digest of the AzureCluster's namespace and name.
	networkLabel = model.Prefix + "network"
	// scopeLabel holds a digest of the scope, unless that is global. So a global
	// range that a person creates needs no label to be respected.
	scopeLabel = model.Prefix + "scope"
	// tentativeLabel is there until the range is known to conflict with no other.
	tentativeLabel = model.Prefix + "tentative"
	// allocatedLabel says that we chose the range, and so may choose again until it is built. No other allocated range may overlap it.
	allocatedLabel = model.Prefix + "allocated"
	// resourceAnnotation holds the ID of the VNet or subnet that the range is for.
	resourceAnnotation = model.Prefix + "resource"
	// peersAnnotation, on a VNet's range, lists the VNets that its cluster peers it with. It
	// shows others a peering before Azure does, and may lack one that Azure had already.
	peersAnnotation = model.Prefix + "peers"
	// sharedAnnotation, on the control plane's range, holds the ranges of a VNet that
	// is someone else's. They have no claims to be compared with the spec.
	sharedAnnotation = model.Prefix + "shared-vnet-ranges"
)

// claim is an AddressRange. The zero claim stands for none.
type claim struct{ v1alpha1.AddressRange }

func (c claim) exists() bool       { return c.Name != "" }
func (c claim) tentative() bool    { return c.Labels[tentativeLabel] != "" }
func (c claim) allocated() bool    { return c.Labels[allocatedLabel] != "" }
func (c claim) resource() model.ID { return model.ID(c.Annotations[resourceAnnotation]) }
func (c claim) cidr() netip.Prefix { return parse(c.Spec.CIDR) }

// holds reports whether the claim is confirmed, and for that VNet or subnet.
func (c claim) holds(id model.ID) bool { return !c.tentative() && c.resource().Equal(id) }

// holdsVNet reports whether the claim is confirmed, and in the scope of VNets.
func (c claim) holdsVNet() bool { return !c.tentative() && c.Spec.Scope == globalScope }

// holder names the holder for people.
func (c claim) holder() string {
	h := c.Spec.Holder
	if h.Subnet != "" && h.Subnet != h.Name {
		return fmt.Sprintf("%s %s/%s (subnet %s)", h.Kind, h.Namespace, h.Name, h.Subnet)
	}
	return fmt.Sprintf("%s %s/%s", h.Kind, h.Namespace, h.Name)
}

// with returns the claim with a range, cut from whichever of parents holds it.
func (c claim) with(cidr netip.Prefix, parents ...netip.Prefix) claim {
	c.AddressRange = *c.DeepCopy()
	c.Spec.CIDR = cidr.String()
	if parent, ok := parentOf(cidr, parents); ok {
		c.Spec.Parent = parent.String()
	}
	return c
}

type claims []claim

func (cs claims) named(name string) claim {
	if i := slices.IndexFunc(cs, func(c claim) bool { return c.Name == name }); i >= 0 {
		return cs[i]
	}
	return claim{}
}

func (cs claims) filter(keep func(claim) bool) claims {
	return slices.DeleteFunc(slices.Clone(cs), func(c claim) bool { return !keep(c) })
}

func (cs claims) global() claims {
	return cs.filter(func(c claim) bool { return c.Spec.Scope == globalScope })
}

func (cs claims) ranges() []netip.Prefix {
	ranges := make([]netip.Prefix, len(cs))
	for i, c := range cs {
		ranges[i] = c.cidr()
	}
	return ranges
}

// network names an AzureCluster. Its claims and its pools' are named after it,
// so that a repeat finds them, and a pool finds a subnet that was listed for it.
type network types.NamespacedName

func networkOf(p *scope.Base) network {
	return network{Namespace: p.Object.GetNamespace(), Name: p.Placement.Infrastructure}
}

func (n network) label() string { return digest(n.Namespace + "/" + n.Name) }

func (n network) selector() selector { return selector{networkLabel, n.label()} }

// vnetName returns the name of the claim on one of the VNet's ranges of a family, counted from 0.
func (n network) vnetName(f family, slot int) string {
	name := fmt.Sprintf("%s.%s.vnet%s", n.Namespace, n.Name, f.suffix())
	if slot == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, slot+1)
}

func (n network) subnetName(subnet string, f family) string {
	name, subnet := fmt.Sprintf("%s.%s.subnet%s", n.Namespace, n.Name, f.suffix()), strings.ToLower(subnet)
	if len(validation.IsDNS1123Subdomain(subnet)) > 0 {
		return name + "-" + digest(subnet)
	}
	return name + "." + subnet
}

// vnetClaim drafts a claim for the VNet, under the first name that is not among held.
func (n network) vnetClaim(id model.ID, f family, held claims) claim {
	slot := 0
	for held.named(n.vnetName(f, slot)).exists() {
		slot++
	}
	holder := v1alpha1.Holder{Kind: model.KindAzureCluster, Namespace: n.Namespace, Name: n.Name}
	return n.draft(n.vnetName(f, slot), id, v1alpha1.AddressRangeSpec{Scope: globalScope, Holder: holder})
}

// subnetClaim drafts a claim for a subnet.
func (n network) subnetClaim(id model.ID, f family, by client.Object) claim {
	holder := v1alpha1.Holder{Kind: scope.Kind(by), Namespace: n.Namespace, Name: by.GetName(), Subnet: id.Name()}
	c := n.draft(n.subnetName(id.Name(), f), id, v1alpha1.AddressRangeSpec{Scope: id.Parent().Key(), Holder: holder})
	c.Labels[scopeLabel] = digest(c.Spec.Scope)
	return c
}

func (n network) draft(name string, id model.ID, spec v1alpha1.AddressRangeSpec) claim {
	return claim{v1alpha1.AddressRange{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{networkLabel: n.label(), tentativeLabel: "true"},
			Annotations: map[string]string{resourceAnnotation: string(id)},
		},
		Spec: spec,
	}}
}

// digest fits any text into a label's value.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
