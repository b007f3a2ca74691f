package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// record stores what there is to adopt, together with the placement. With the placement alone, the
// masters' reconcile would find none of its own, and begin a new cluster.
func record(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, inGroup []*azure.Resource) error {
	if err := awaitAuthorities(ctx, deps, p); err != nil {
		return err
	}
	adoption := state.Adoption{Phase: model.Tagging, Network: networkHash(p.Cluster)}
	var err error
	if adoption.ScaleSets, err = findScaleSets(ctx, deps, p); err != nil {
		return err
	}
	if adoption.VMs, err = findVMs(ctx, deps, p); err != nil {
		return err
	}
	if err := checkEtcd(ctx, deps, p, adoption.VMs); err != nil {
		return err
	}
	if adoption.Resources, err = findNetwork(ctx, p, inGroup); err != nil {
		return err
	}
	children, err := findChildren(ctx, p, adoption.Resources)
	if err != nil {
		return err
	}
	return deps.Save(ctx, p, func(r *state.Record) { r.Placement, r.Adoption, r.OwnedIDs = &p.Placement, adoption, children })
}

// awaitAuthorities keeps an adoption from beginning that could not be finished.
func awaitAuthorities(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	for _, purpose := range authority.Purposes {
		name := secret.Name(p.Placement.Cluster, purpose)
		if found, err := deps.Secrets(p).Get(ctx, name); err != nil {
			return err
		} else if found == nil {
			return chain.Pending(reason.WaitingForSecret, "waiting for the Secret %s from the former management cluster. "+
				"If you have created it, the garbage collector has deleted it for its owner references: create it without them", name)
		}
	}
	return nil
}

// checkEtcd refuses masters whose etcd is not where repairs, backups and restores look for it.
func checkEtcd(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, vms []state.AdoptedVM) error {
	i := slices.IndexFunc(vms, func(vm state.AdoptedVM) bool { return vm.EtcdDisk != "" })
	if i < 0 {
		return nil
	}
	if p.Cluster.ControlPlane == "" {
		return notAdoptable("the Cluster's spec.controlPlaneRef names no %s, and only those are adopted", model.KindControlPlane)
	}
	var controlPlane controlplanev1.KubeadmControlPlane
	if err := awaitObject(ctx, deps, p, &controlPlane, p.Cluster.ControlPlane, p.Placement.ID(model.VirtualMachines, vms[i].Name)); err != nil {
		return err
	}
	if path.Clean(controlPlane.Spec.KubeadmConfigSpec.ClusterConfiguration.Etcd.Local.DataDir) != bootstrap.EtcdDataDir {
		return notAdoptable("the %s's etcd.local.dataDir is not %s, so repairs and backups would miss etcd's data: have upstream roll the masters with that first",
			model.KindControlPlane, bootstrap.EtcdDataDir)
	}
	return nil
}

// networkHash changes with all that the network's resources are made from.
func networkHash(c model.Cluster) string {
	text, _ := json.Marshal([]any{c.Network, c.API, c.Tags}) //nolint:errchkjson // Plain values always encode.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// findNetwork returns what upstream made, of all that the manifest names, and its availability sets. Anything else stays someone else's.
func findNetwork(ctx context.Context, p *scope.Infrastructure, inGroup []*azure.Resource) (ids []model.ID, err error) {
	named := networkOf(p.Cluster)
	for _, r := range inGroup {
		if r.ID.Is(model.AvailabilitySets) && strings.HasPrefix(r.ID.Name(), p.Placement.Cluster+"_") {
			named = append(named, r.ID)
		}
	}
	for _, id := range named {
		if id == "" || slices.ContainsFunc(ids, id.Equal) {
			continue
		}
		switch live, err := azure.Get[azure.Resource](ctx, p.Azure, id); {
		case azure.IsNotFound(err):
		case err != nil:
			return nil, err
		case !madeFor(*live, p.Placement.Cluster):
		case live.Managed() && !p.Azure.Owns(*live):
			return nil, azure.Foreign(*live)
		case live.Busy():
			return nil, active("%s is being written", id.Describe())
		default:
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// networkOf returns the resources with tags that a cluster can have. Those that it lacks are empty.
func networkOf(c model.Cluster) []model.ID {
	n, api := c.Network, c.API
	ids := slices.Concat([]model.ID{
		c.Group(), c.VNet, n.ControlPlaneSecurityGroup.ID, api.PublicIP.ID, api.LoadBalancer, api.Internal.LoadBalancer, api.DNSZone.ID,
		n.Outbound.LoadBalancer(), n.ControlPlaneOutbound.LoadBalancer(), n.Bastion.Host.ID, n.Bastion.PublicIP.ID,
	}, n.Outbound.PublicIPs(), n.ControlPlaneOutbound.PublicIPs())
	for _, group := range n.NodeSecurityGroups() {
		ids = append(ids, group.ID)
	}
	for _, table := range n.RouteTables() {
		ids = append(ids, table.ID)
	}
	for _, gateway := range n.NATGateways() {
		ids = append(ids, gateway.ID, gateway.Address.ID)
	}
	for _, endpoint := range n.PrivateEndpoints {
		ids = append(ids, endpoint.ID)
	}
	if api.Private {
		for _, link := range c.DNSLinks() {
			ids = append(ids, link.ID)
		}
	}
	return ids
}

// findChildren returns the OwnedIDs: what upstream would delete with the cluster, and does not go with a resource of the group.
func findChildren(ctx context.Context, p *scope.Infrastructure, adopted []model.ID) (ids []model.ID, err error) {
	c := p.Cluster
	var candidates []model.ID
	if slices.ContainsFunc(adopted, c.VNet.Equal) {
		for _, subnet := range c.Network.Subnets() {
			candidates = append(candidates, subnet.ID)
		}
		if bastion := c.Network.Bastion; bastion.Wanted() {
			candidates = append(candidates, bastion.Subnet.ID)
		}
	}
	for _, peering := range c.Network.Peerings {
		candidates = append(candidates, peering.Forward.ID, peering.Reverse.ID)
	}
	if c.API.Private && slices.ContainsFunc(adopted, c.API.DNSZone.ID.Equal) {
		candidates = append(candidates, c.API.Record())
	}
	for _, id := range candidates {
		if _, err := azure.Get[azure.Resource](ctx, p.Azure, id); err == nil {
			ids = append(ids, id)
		} else if azure.IgnoreUnreadable(err) != nil {
			return nil, err
		}
	}
	// A zone's links have tags, and are deleted by the record all the same.
	return append(ids, slices.DeleteFunc(slices.Clone(adopted), func(id model.ID) bool { return !id.In("virtualNetworkLinks") })...), nil
}
