package machines

import (
	"cmp"
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// HashTag holds the model.Machine.Hash of a VM, or of a Uniform set's model.
const HashTag = model.TagPrefix + "hash"

// VMSpec is all that a pool's new machine is made from.
type VMSpec = vm.Spec

// NewVMSpec returns the blueprint for a pool's spec, or why no machine can be made from that now.
func NewVMSpec(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup) (b VMSpec, err error) {
	b.Machine = p.Spec.Machine
	region, err := p.Azure.Region(ctx)
	if err != nil {
		return b, err
	}
	if b.SKU, err = region.Size("spec.template.vmSize", p.Spec.Size); err != nil {
		return b, err
	}
	if err := chain.Join(CheckZones("the MachinePool's spec.failureDomains", p.Spec.Zones, b.SKU), awaitMasters(p)); err != nil {
		return b, err
	}
	if b.Attachment, err = p.Attachment.Get(); err != nil {
		return b, err
	}
	if b.BootstrapData, err = bootstrapData(ctx, deps, p); err != nil {
		return b, err
	}
	key, err := clusterSecret(ctx, deps, p, "ssh", "ssh-publickey")
	b.ClusterSSHKey = strings.TrimSpace(string(key))
	return b, err
}

func awaitMasters(p *scope.NodeGroup) error {
	masters, known := p.MastersVersion.Lookup()
	switch {
	case !known:
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters to serve").UntilWoken()
	case p.Spec.Version.Compare(masters) > 0:
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters, which run %s, to reach %s: nodes must not be newer", masters, p.Spec.Version).UntilWoken()
	}
	return nil
}

func bootstrapData(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup) ([]byte, error) {
	if name := p.Spec.BootstrapSecret; name != "" {
		if len(p.BootstrapData) == 0 {
			return nil, awaitSecret(name, "value")
		}
		return p.BootstrapData, nil
	}
	token, err := p.JoinToken.Get()
	if err != nil {
		return nil, err
	}
	ca, err := clusterSecret(ctx, deps, p, secret.ClusterCA, secret.TLSCrtDataName)
	if err != nil {
		return nil, err
	}
	return bootstrap.Worker{
		Cluster: WorkersCluster(deps.Settings, p), Version: p.Spec.Version.String(), CACert: ca, Token: token,
		Spec: p.Kubeadm.Spec, CloudFiles: p.Kubeadm.CloudFiles,
		Ignition: p.Spec.Image.OS() == model.Flatcar, Sysext: p.Spec.Image.NeedsSysext(),
	}.CustomData()
}

// WorkersCluster is Cluster for a pool's machines.
func WorkersCluster(settings model.Settings, p *scope.NodeGroup) bootstrap.Cluster {
	var identity model.ID
	if len(p.Spec.Identities) > 0 {
		identity = p.Spec.Identities[0]
	}
	return Cluster(settings, p.Cluster, identity)
}

func clusterSecret(ctx context.Context, deps *scope.Deps, p *scope.NodeGroup, purpose secret.Purpose, key string) ([]byte, error) {
	name := secret.Name(p.Placement.Cluster, purpose)
	stored, err := deps.Secrets(p).Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if stored == nil || len(stored.Data[key]) == 0 {
		return nil, awaitSecret(name, key)
	}
	return stored.Data[key], nil
}

func awaitSecret(name, key string) error {
	return chain.Pending(reason.WaitingForSecret, "waiting for the Secret %s to have the key %q", name, key)
}

// Priority returns the three settings that make a machine a Spot one. A regular one has none.
func (p Profile) Priority() (*armcompute.VirtualMachinePriorityTypes, *armcompute.VirtualMachineEvictionPolicyTypes, *armcompute.BillingProfile) {
	const regularPrice = -1
	if !p.Spot.Enabled {
		return nil, nil, nil
	}
	policy := armcompute.VirtualMachineEvictionPolicyTypesDeallocate
	if p.Spot.Delete {
		policy = armcompute.VirtualMachineEvictionPolicyTypesDelete
	}
	return new(armcompute.VirtualMachinePriorityTypesSpot), &policy, &armcompute.BillingProfile{MaxPrice: new(cmp.Or(p.Spot.MaxPrice, regularPrice))}
}

// ReadStatuses returns the power state in an instance view, and the code of a failed provisioning.
func ReadStatuses(statuses []*armcompute.InstanceViewStatus) (power, failure string) {
	for _, status := range statuses {
		code := ptr.Deref(status.Code, "")
		if rest, ok := strings.CutPrefix(code, "PowerState/"); ok {
			power = rest
		} else if rest, ok := strings.CutPrefix(code, "ProvisioningState/failed/"); ok {
			failure = rest
		}
	}
	return power, failure
}
