package masters

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// builder puts together the template for some masters.
type builder struct {
	*common
	template *azure.Template
	spec     vm.Spec
	identity model.ID
	// zones are the scale set's.
	zones []string
}

func buildTemplate(ctx context.Context, c *common, masters []master) (*azure.Template, error) {
	b := builder{common: c, template: azure.NewTemplate(), spec: vm.Spec{Machine: c.in.spec.Machine}}
	var waits [3]error
	_, waits[0] = c.scope.Authorities.Get()
	b.spec.ClusterSSHKey, waits[1] = c.scope.SSHKey.Get()
	b.identity, waits[2] = c.scope.Identity.Get()
	if err := chain.Join(waits[:]...); err != nil {
		return nil, err
	}
	// The NICs take several reconciles, in which nothing else need be read.
	addresses := make([]vm.Addresses, len(masters))
	for i, m := range masters {
		var err error
		if addresses[i], err = b.prepareNIC(ctx, m); err != nil {
			return nil, err
		}
	}
	if err := b.declareSet(ctx); err != nil {
		return nil, err
	}
	for i, m := range masters {
		if err := b.declareMaster(ctx, m, addresses[i]); err != nil {
			return nil, err
		}
	}
	return b.template, nil
}

func (b *builder) declareSet(ctx context.Context) error {
	region, err := b.scope.Azure.Region(ctx)
	if err != nil {
		return err
	}
	if b.spec.SKU, err = sku(ctx, b.scope); err != nil {
		return err
	}
	set, err := find[armcompute.VirtualMachineScaleSet](ctx, b.scope.Azure, b.in.seen.ID())
	if err != nil {
		return err
	}
	if set != nil {
		b.zones = slices.Sorted(slices.Values(azure.Strings(set.Zones)))
		return nil
	}

	b.zones = b.in.cluster.MasterZones(b.spec.SKU.Zones)
	if err := vm.CheckZones(zonesField, b.zones, b.spec.SKU); err != nil {
		return err
	}
	azure.Declare(b.template, b.scope.Azure, b.in.seen.ID(), b.in.spec.Tags, vm.FlexibleSet(b.zones, region.FaultDomains))
	return nil
}

// joinsWithRunningVersion returns the version of a new member that is no successor. Only a roll prepares
// the cluster for another version, and the one under way will come to this master too.
func (in *input) joinsWithRunningVersion(m master) (model.Version, bool) {
	running, known := in.runningVersion()
	return running, known && !hasDisk(m) && !in.isSuccessor(m) && in.spec.Image.ServesAnyVersion()
}

func (b *builder) prepareNIC(ctx context.Context, m master) (vm.Addresses, error) {
	if m.nameTaken {
		if _, err := find[azure.Resource](ctx, b.scope.Azure, m.VM); err != nil {
			return vm.Addresses{}, err
		}
	}
	if err := awaitOSDiskGone(m); err != nil {
		return vm.Addresses{}, err
	}
	if !hasDisk(m) {
		if err := checkAddresses(b.in.spec, b.in.cluster.Network, b.in.spec.Replicas); err != nil {
			return vm.Addresses{}, err
		}
	}
	return ensureNIC(ctx, b.scope, m)
}

func (b *builder) declareMaster(ctx context.Context, m master, addresses vm.Addresses) error {
	// A deployment would overwrite someone else's VM of the same name.
	_, err := find[azure.Resource](ctx, b.scope.Azure, m.VM)
	if err != nil {
		return err
	}
	if running, keeps := b.in.joinsWithRunningVersion(m); keeps {
		b.spec.Version = running
	}
	boot := bootData(b.deps.Settings, b.scope, m, advertised(b.in.cluster, addresses))
	boot.Version, boot.EtcdUpgrade = b.spec.Version.String(), b.in.etcdUpgradeName()
	if b.in.isSuccessor(m) {
		boot.Spec.ClusterConfiguration.Etcd.Local.ImageTag = cmp.Or(b.in.surge().EtcdTag, b.in.etcdImageTag)
	}
	boot.NVMe, boot.HoldsData = b.spec.SKU.NVMe(), b.in.record.ClusterUID != "" && len(b.in.seen.others(m)) == 0
	if migration := b.in.record.Migration; migration != nil && len(b.in.seen.others(m)) == 0 {
		boot.Restore = stamp(migration.Started)
	} else if boot.MayInit, err = b.mayInit(ctx, m); err != nil {
		return err
	}
	disk, err := b.declareDisk(ctx, m, boot, addresses)
	if err != nil {
		return err
	}
	if b.spec.BootstrapData, err = boot.CustomData(); err != nil {
		return scope.Invalid(err)
	}
	if err := (kubeadmObjects{b.common}).prepareJoin(ctx, boot); err != nil {
		return err
	}
	tags := b.tagsOf(m, boot.Spec.ClusterConfiguration.Etcd.Local.ImageTag)
	azure.Declare(b.template, b.scope.Azure, m.VM, tags, b.spec.MasterVM(vm.Master{
		Master: m.Master, Set: b.setFor(m), Zones: disk.Zones, Etcd: b.in.spec.EtcdDisk, DefaultIdentity: b.identity,
	}, b.template.Secret))
	return nil
}

// setFor returns the masters' scale set, or "" for one of upstream's whose disk is in a zone that the set lacks, or in none while the set has some.
func (b *builder) setFor(m master) model.ID {
	if hasUpstreamName(m) && len(b.zones)+len(m.zones) > 0 && !slices.Contains(b.zones, m.zone()) {
		return ""
	}
	return b.in.seen.ID()
}

// tagsOf returns those of a new VM.
func (b *builder) tagsOf(m master, etcdImageTag string) model.Tags {
	tags := model.Tags{
		vm.HashTag: b.spec.Hash(), model.VersionTag: b.spec.Version.String(), model.CreatedTag: b.in.now.UTC().Format(time.RFC3339),
		model.EtcdTag: model.EtcdRelease(b.spec.Version, etcdImageTag),
	}
	if hasUpstreamName(m) {
		tags[model.AdoptedTag], tags[model.MasterTag] = m.name(), m.Name
	}
	maps.Copy(tags, b.in.spec.Tags)
	return tags
}

// bootData describes a master as the spec asks for it, with the authorities and the identity if they are known.
func bootData(settings model.Settings, p *scope.Masters, m master, address netip.Addr) bootstrap.Master {
	identity, _ := p.Identity.Lookup()
	authorities, _ := p.Authorities.Lookup()
	return bootstrap.Master{
		Cluster: vm.BootstrapCluster(settings, p.Cluster, identity), Version: p.Spec.Version.String(),
		Spec: p.Kubeadm.Spec, CloudFiles: p.Kubeadm.CloudFiles, Name: m.name(), Address: address, Authorities: authorities,
		Ignition: p.Spec.Image.OS() == model.Flatcar, Sysext: p.Spec.Image.NeedsSysext(),
	}
}

// declareDisk returns the master's etcd disk: the one it has, else a copy of the
// snapshot being restored, else an empty one, for a new cluster or for joining a running one.
func (b *builder) declareDisk(ctx context.Context, m master, boot bootstrap.Master, addresses vm.Addresses) (*armcompute.Disk, error) {
	disk, err := find[armcompute.Disk](ctx, b.scope.Azure, m.EtcdDisk)
	if disk != nil || err != nil {
		return disk, err
	}
	var snapshot model.ID
	switch members := b.in.seen.where(joined); {
	case boot.Restore != "":
		snapshot = b.in.record.Migration.Source
		_, err = sources{b.common}.check(ctx, snapshot)
	case b.in.revertSource(m) != "":
		snapshot = b.in.revertSource(m)
	case boot.MayInit:
	case b.in.record.Migration != nil:
		_, err = b.vms.runScript(ctx, b.in.seen.others(m)[0].VM, remote.Forget(boot.Name, boot.Address))
	case len(members) > 0:
		// etcd refuses a member that it knows and that has forgotten everything.
		err = membership{b.common}.forget(ctx, members[0], m, boot.Address)
	default:
		err = chain.Stalled(reason.EtcdDataLost, "%s is gone and no other master serves. The cluster had data, so it is not started empty: "+
			"run `azure-operator restore`, or name a backup or a snapshot in the annotation %s, or delete the Cluster", m.EtcdDisk.Describe(), model.RestoreAnnotation)
	}
	if err != nil {
		return nil, err
	}
	disk, tags, err := b.newEtcdDisk(ctx, b.in.zoneFor(m, b.zones), snapshot, addresses)
	if err != nil {
		return nil, err
	}
	azure.Declare(b.template, b.scope.Azure, m.EtcdDisk, tags, disk)
	return disk, nil
}

// mayInit reports whether the master may start a new cluster should its disk be
// empty. Only the first may, and only while nothing else shows that there was one.
func (b *builder) mayInit(ctx context.Context, m master) (bool, error) {
	if m.Index != 0 || b.in.record.ClusterUID != "" || b.scope.Record().Adoption.Tagged {
		return false, nil
	}
	found, err := b.scope.DisksAndSnapshots(ctx)
	return !slices.ContainsFunc(found, func(id model.ID) bool { return !id.Equal(m.EtcdDisk) }), err
}
