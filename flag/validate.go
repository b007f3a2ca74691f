package flag

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/azure-operator/azure-operator/pkg/ipam"
)

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// Validate reports every setting that the daemon cannot work with, by its flag.
func (f Flags) Validate() error {
	var p problems
	service := f.Service
	p.require(service.Installation != "", "service.installation",
		"is required: it marks this operator's Azure resources, so choose a name and keep it")
	p.require(len(validation.IsValidLabelValue(service.Installation)) == 0, "service.installation",
		"%q must be at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end", service.Installation)
	p.require(service.Resync > 0, "service.resync", "must be above zero")
	p.require(service.Workers > 0, "service.workers", "must be at least 1")
	p.identity(service.Azure)
	p.cloud(service.Azure)
	p.ipam(service.IPAM)
	p.ipv6(cmp.Or(service.IPAM.IPv6CIDR, ipam.UniqueLocal(service.Installation)), service.IPAM.IPv6VNetPrefix)
	p.namespace("service.kubernetes.namespace", service.Kubernetes.Namespace)
	p.require(service.Kubernetes.WatchFilter == "" || len(validation.IsDNS1123Label(service.Kubernetes.WatchFilter)) == 0, "service.kubernetes.watchfilter",
		"%q is part of a Lease's name: at most 63 lower-case letters, digits and '-'", service.Kubernetes.WatchFilter)
	p.namespace("service.leaderelection.namespace", service.LeaderElection.Namespace)
	p.address("server.listen.address", f.Server.Listen.Address)
	p.webhook(f.Server.Webhook)
	p.require(slices.Contains(levels, f.Log.Level), "log.level", "%v", notOneOf(f.Log.Level, levels))
	return errors.Join(p...)
}

type problems []error

func (p *problems) require(ok bool, name, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf("--%s %s", name, fmt.Sprintf(format, args...)))
	}
}

func (p *problems) identity(a Azure) {
	p.require(a.SubscriptionID == "" || guid.MatchString(a.SubscriptionID), "service.azure.subscriptionid",
		"%q is not a GUID; `az account show --query id` prints it", a.SubscriptionID)
	for _, namespace := range a.Namespaces {
		if namespace != AllNamespaces {
			p.namespace("service.azure.namespaces", namespace)
		}
	}
	if !a.CLI {
		p.credential(a)
	}
}

func (p *problems) credential(a Azure) {
	var chosen []string
	choose := func(name string, set bool) {
		if set {
			chosen = append(chosen, name)
		}
	}
	choose(clientSecret, a.ClientSecret != "")
	choose("service.azure.clientsecretfile", a.ClientSecretFile != "")
	choose("service.azure.clientcertificatefile", a.ClientCertificateFile != "")
	choose("service.azure.managedidentity", a.ManagedIdentity)
	if len(chosen) > 1 {
		p.require(false, chosen[0], "cannot be combined with --%s: the daemon signs in one way", strings.Join(chosen[1:], " or --"))
	}
	p.file("service.azure.clientsecretfile", a.ClientSecretFile)
	p.file("service.azure.clientcertificatefile", a.ClientCertificateFile)
	p.file("service.azure.federatedtokenfile", a.FederatedTokenFile)

	lent := len(a.Namespaces) > 0
	p.require(!lent || len(chosen) > 0 || a.FederatedTokenFile != "", "service.azure.namespaces",
		"lends an identity that has no credential: set --service.azure.federatedtokenfile, .clientsecretfile, .clientcertificatefile or .managedidentity")
	if (lent || len(chosen) > 0) && !a.ManagedIdentity {
		p.require(a.TenantID != "", "service.azure.tenantid", "is required for the daemon's identity")
		p.require(a.ClientID != "", "service.azure.clientid", "is required for the daemon's identity")
	}
}

func (p *problems) cloud(a Azure) {
	p.require(slices.Contains(clouds, a.Cloud), "service.azure.cloud", "%v", notOneOf(a.Cloud, clouds))
	p.url("service.azure.resourcemanager", a.ResourceManager)
	p.url("service.azure.authorityhost", a.AuthorityHost)
	p.file("service.azure.cafile", a.CAFile)
}

func (p *problems) ipam(i IPAM) {
	p.require(i.CIDR.Addr().Is4(), "service.ipam.cidr", "%s is not an IPv4 range", i.CIDR)
	p.addressRange("service.ipam.cidr", i.CIDR)
	for _, reserved := range i.Reserved {
		p.addressRange("service.ipam.reserved", reserved)
	}
	p.require(!i.CIDR.Addr().Is4() || i.VNetPrefix >= i.CIDR.Bits(), "service.ipam.vnetprefix",
		"/%d does not fit in --service.ipam.cidr %s", i.VNetPrefix, i.CIDR)
	p.require(i.SubnetPrefix > i.VNetPrefix, "service.ipam.subnetprefix",
		"/%d must be longer than --service.ipam.vnetprefix /%d, since a VNet holds several subnets", i.SubnetPrefix, i.VNetPrefix)
	p.require(i.SubnetPrefix <= ipam.SmallestSubnet, "service.ipam.subnetprefix",
		"/%d is smaller than Azure's smallest subnet, /%d", i.SubnetPrefix, ipam.SmallestSubnet)
}

func (p *problems) ipv6(pool netip.Prefix, vnetPrefix int) {
	p.require(pool.Addr().Is6() && !pool.Addr().Is4In6(), "service.ipam.ipv6cidr", "%s is not an IPv6 range", pool)
	p.addressRange("service.ipam.ipv6cidr", pool)
	p.require(vnetPrefix >= pool.Bits(), "service.ipam.ipv6vnetprefix", "/%d does not fit in --service.ipam.ipv6cidr %s", vnetPrefix, pool)
	p.require(vnetPrefix < ipam.IPv6Subnet, "service.ipam.ipv6vnetprefix", "/%d must be shorter than /%d, since a VNet holds several subnets of that size", vnetPrefix, ipam.IPv6Subnet)
}

func (p *problems) webhook(w Webhook) {
	p.address("server.webhook.address", w.Address)
	namespace, name, _ := strings.Cut(w.Service, "/")
	p.require(w.Address == "" || len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) == 0, "server.webhook.service",
		"%q is not the NAMESPACE/NAME of a Service, which the webhooks' certificate is made for", w.Service)
}

func (p *problems) addressRange(name string, r netip.Prefix) {
	p.require(r == r.Masked(), name, "%s does not start at its first address; did you mean %s?", r, r.Masked())
}

func (p *problems) namespace(name, value string) {
	p.require(value == "" || len(validation.IsDNS1123Label(value)) == 0, name,
		"%q is not a namespace's name: at most 63 lower-case letters, digits and '-'", value)
}

func (p *problems) url(name, value string) {
	u, err := url.Parse(value)
	p.require(value == "" || err == nil && u.Scheme == "https" && u.Host != "", name, "%q is not an https URL", value)
}

func (p *problems) address(name, value string) {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	p.require(value == "" || err == nil, name, "%q is not an address such as :8080 or 127.0.0.1:8080", value)
}

func (p *problems) file(name, path string) {
	if path != "" {
		_, err := os.ReadFile(path)
		p.require(err == nil, name, "cannot be read: %v", err)
	}
}
