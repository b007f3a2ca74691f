package upstream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// findScaleSets returns the names of upstream's, each of which must have its AzureMachinePool.
func findScaleSets(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) (names []string, err error) {
	sets, err := azure.List[armcompute.VirtualMachineScaleSet](ctx, p.Azure, p.Placement.Group().All(model.ScaleSets))
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		r := azure.ResourceOf(set)
		switch {
		case !madeFor(r, p.Placement.Cluster) || p.Azure.InCluster(r):
			continue
		case r.Managed():
			return nil, azure.Foreign(r)
		case r.Busy():
			return nil, active("%s is being written", r.ID.Describe())
		case ptr.Deref(set.Properties.OrchestrationMode, "") == armcompute.OrchestrationModeFlexible:
			return nil, notAdoptable("%s is a Flexible scale set with a VM profile, which is not adopted: move its workloads to a MachineDeployment first", r.ID.Describe())
		}
		if err := cmp.Or(awaitObject(ctx, deps, p, &expv1.AzureMachinePool{}, r.ID.Name(), r.ID), checkInstances(ctx, p, set)); err != nil {
			return nil, err
		}
		names = append(names, r.ID.Name())
	}
	return names, nil
}

// checkInstances refuses a set whose instances do not all have its model's image and size. They would pass for up to date.
func checkInstances(ctx context.Context, p *scope.Infrastructure, set *armcompute.VirtualMachineScaleSet) error {
	id := model.IDOf(set.ID)
	instances, err := azure.List[armcompute.VirtualMachineScaleSetVM](ctx, p.Azure, id.Children("virtualMachines"))
	wanted := madeFrom(set.SKU, set.Properties.VirtualMachineProfile.StorageProfile.ImageReference)
	for _, instance := range instances {
		if storage := instance.Properties.StorageProfile; storage != nil && madeFrom(instance.SKU, storage.ImageReference) != wanted {
			return notAdoptable("the instance %s of %s has another image or size than its model: let upstream finish that rollout first",
				ptr.Deref(instance.InstanceID, ""), id.Describe())
		}
	}
	return err
}

func madeFrom(size *armcompute.SKU, image *armcompute.ImageReference) string {
	i := ptr.Deref(image, armcompute.ImageReference{})
	return strings.ToLower(strings.Join(azure.Strings([]*string{
		ptr.Deref(size, armcompute.SKU{}).Name, i.ID, i.CommunityGalleryImageID, i.SharedGalleryImageID, i.Offer, i.SKU, i.Version,
	}), " "))
}

// findVMs returns upstream's VMs, once they and its Machines name each other.
func findVMs(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) (found []state.AdoptedVM, err error) {
	vms, err := azure.List[armcompute.VirtualMachine](ctx, p.Azure, p.Placement.Group().All(model.VirtualMachines))
	if err != nil {
		return nil, err
	}
	machines, err := objects{deps, p.ClusterKey()}.machines(ctx)
	if err != nil {
		return nil, err
	}
	machines = slices.DeleteFunc(machines, func(m clusterv1.Machine) bool { return m.Labels[clusterv1.MachinePoolNameLabel] != "" })
	vms = slices.DeleteFunc(vms, func(vm *armcompute.VirtualMachine) bool {
		r := azure.ResourceOf(vm)
		return !madeFor(r, p.Placement.Cluster) && !p.Azure.InCluster(r)
	})
	if found, err = match(vms, machines, p.Azure.InCluster); err != nil {
		return nil, err
	}
	if err := checkAccess(ctx, deps, p, vms, found); err != nil {
		return nil, err
	}
	awaited := map[string]bool{"": true}
	for _, vm := range found {
		if !awaited[vm.Deployment] {
			if err := awaitObject(ctx, deps, p, &clusterv1.MachineDeployment{}, vm.Deployment, p.Placement.ID(model.VirtualMachines, vm.Name)); err != nil {
				return nil, err
			}
			awaited[vm.Deployment] = true
		}
	}
	return found, nil
}

// checkAccess returns nil once the kubeconfig has led to a cluster with a node on one of the VMs. Names
// alone prove nothing, and with the Secrets of a namesake the first new master would never join.
func checkAccess(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, vms []*armcompute.VirtualMachine, found []state.AdoptedVM) error {
	if len(vms) == 0 {
		return notAdoptable("the resource group %s has no VM of this cluster, and one without masters is not adopted", p.Placement.ResourceGroup)
	}
	// A plan does not dial a kubeconfig from its files.
	if deps.DryRun || len(found) == 0 {
		return nil
	}
	nodes, err := workload.ListNodes(ctx, deps.Workload, p.ClusterKey())
	if err != nil {
		return err
	}
	for _, live := range vms {
		if node, _ := nodes.Of(model.IDOf(live.ID).Name()); node.RunsOn(ptr.Deref(live.Properties.VMID, "")) {
			return nil
		}
	}
	return notAdoptable("the Secret %s leads to a cluster that does not run on the VMs of the resource group %s: bring that cluster's own Secrets",
		secret.Name(p.Placement.Cluster, secret.Kubeconfig), p.Placement.ResourceGroup)
}

// match gives each VM that is not ours already its Machine.
func match(vms []*armcompute.VirtualMachine, machines []clusterv1.Machine, ours func(azure.Resource) bool) (found []state.AdoptedVM, err error) {
	unmatched := map[string]clusterv1.Machine{}
	for _, m := range machines {
		unmatched[cmp.Or(model.MachineOf(m.Spec.ProviderID).Key(), m.Name)] = m
	}
	for _, live := range vms {
		r := azure.ResourceOf(live)
		m, known := unmatched[r.ID.Key()]
		delete(unmatched, r.ID.Key())
		switch {
		case ours(r):
			continue
		case r.Managed():
			return nil, azure.Foreign(r)
		case !known:
			return nil, active("%s has no Machine here", r.ID.Describe())
		case r.Busy():
			return nil, active("%s is being written", r.ID.Describe())
		}
		adopted, err := describe(live, m)
		if err != nil {
			return nil, err
		}
		found = append(found, adopted)
	}
	if gone := slices.Sorted(maps.Keys(unmatched)); len(gone) > 0 {
		return nil, active("the Machine %s has no VM", unmatched[gone[0]].Name)
	}
	slices.SortFunc(found, func(a, b state.AdoptedVM) int { return strings.Compare(a.Name, b.Name) })
	return found, checkNoRollout(machines)
}

func describe(live *armcompute.VirtualMachine, m clusterv1.Machine) (state.AdoptedVM, error) {
	id := model.IDOf(live.ID)
	adopted := state.AdoptedVM{Name: id.Name(), Version: m.Spec.Version, Deployment: m.Labels[clusterv1.MachineDeploymentNameLabel]}
	if _, master := m.Labels[clusterv1.MachineControlPlaneLabel]; !master {
		if adopted.Deployment == "" {
			return adopted, notAdoptable("the Machine %s belongs to no MachineDeployment: move its workloads to one, and delete it first", m.Name)
		}
		return adopted, nil
	}
	for _, disk := range live.Properties.StorageProfile.DataDisks {
		if ptr.Deref(disk.Lun, -1) == 0 && disk.ManagedDisk != nil && ptr.Deref(disk.DeleteOption, "") != armcompute.DiskDeleteOptionTypesDelete {
			adopted.EtcdDisk = model.IDOf(disk.ManagedDisk.ID)
		}
	}
	switch nics, disks := partsOf(live); {
	case !slices.ContainsFunc(disks, adopted.EtcdDisk.Equal):
		return adopted, notAdoptable("the master %s has no data disk at lun 0 that outlives it, which repairs and backups need for etcd: have upstream roll the masters with one first", adopted.Name)
	case len(nics) != 1 || !nics[0].Equal(model.AdoptedMasterNIC(id)):
		return adopted, notAdoptable("the master %s has other NICs than %s, and only masters with that one are adopted", adopted.Name, model.AdoptedMasterNIC(id).Name())
	}
	return adopted, nil
}

// checkNoRollout refuses a MachineDeployment whose machines were made from several specs. All would pass for the last.
func checkNoRollout(machines []clusterv1.Machine) error {
	sets := map[string]string{}
	for _, m := range machines {
		deployment, set := m.Labels[clusterv1.MachineDeploymentNameLabel], m.Labels[clusterv1.MachineSetNameLabel]
		if other, known := sets[deployment]; known && other != set {
			return notAdoptable("the MachineDeployment %s has machines in the MachineSets %s and %s: let upstream finish that rollout first", deployment, min(other, set), max(other, set))
		}
		sets[deployment] = set
	}
	return nil
}

// partsOf returns the NICs and the disks that upstream made for a VM. A volume's disk has another kind of name.
func partsOf(live *armcompute.VirtualMachine) (nics, disks []model.ID) {
	name := strings.ToLower(model.IDOf(live.ID).Name())
	add := func(ids *[]model.ID, id *string, infix string) {
		if strings.HasPrefix(strings.ToLower(model.IDOf(id).Name()), name+infix) {
			*ids = append(*ids, model.IDOf(id))
		}
	}
	for _, nic := range live.Properties.NetworkProfile.NetworkInterfaces {
		add(&nics, nic.ID, "-nic")
	}
	storage := live.Properties.StorageProfile
	// An ephemeral disk is no resource.
	if storage.OSDisk.ManagedDisk != nil && storage.OSDisk.DiffDiskSettings == nil {
		add(&disks, storage.OSDisk.ManagedDisk.ID, "_")
	}
	for _, disk := range storage.DataDisks {
		add(&disks, ptr.Deref(disk.ManagedDisk, armcompute.ManagedDiskParameters{}).ID, "_")
	}
	return nics, disks
}

func awaitObject(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, obj client.Object, name string, needs model.ID) error {
	err := deps.Client.Get(ctx, client.ObjectKey{Namespace: p.Object.GetNamespace(), Name: name}, obj)
	if apierrors.IsNotFound(err) {
		return active("%s has no %s %s here", needs.Describe(), scope.Kind(obj), name)
	}
	return microerror.Mask(err)
}

// recheck is how soon a stall is looked at again that objects may end which wake no reconcile.
const recheck = 15 * time.Second

// active is the stall for Azure differing from the objects, before the adoption.
func active(format string, args ...any) error {
	return chain.Stalled(reason.UpstreamActive, "%s, so not all files have been applied, or upstream has changed the cluster since they were written: "+
		"apply the rest, or go back and move the cluster again", fmt.Sprintf(format, args...)).After(recheck)
}

func notAdoptable(format string, args ...any) error {
	return chain.Stalled(reason.NotAdoptable, format, args...)
}
