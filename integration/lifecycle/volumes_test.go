package lifecycle_test

import (
	"path"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestVolumesOutliveEveryKindOfMachine(t *testing.T) {
	scenario.Long(t)
	w := world.New(t)
	m := w.Example("demo")
	deployment, template := m.Deployment("demo-flexible", 1)
	m.MachinePool.Spec.Replicas = new(int32(1))
	w.Create(append(m.All(), deployment, template)...)
	w.AwaitReady(m.Cluster, deployment, m.AzureMachinePool)
	w.AwaitCondition(m.AzureMachine, "AddOnsHealthy", "AddOnsHealthy")
	api := w.Workload("demo")
	require.NoError(t, api.Get(t.Context(), client.ObjectKey{Name: "managed-csi"}, &storagev1.StorageClass{}))
	driver := newDiskDriver(w)
	disks := driver.attachToEach("pvc-a-")

	// New tags are written to the VMs and the scale set.
	w.Edit(m.AzureCluster, func() { m.AzureCluster.Spec.AdditionalTags = infrav1.Tags{"team": "shop"} })
	for _, id := range w.Resources() {
		if strings.HasPrefix(path.Base(path.Dir(id)), "virtualMachine") {
			w.Await(func() error {
				return world.Unless(world.Get[struct{ Tags map[string]string }](w, id).Tags["team"] != "", "%s lacks the tag", id)
			})
		}
	}
	w.AwaitReady(m.AzureMachine, deployment, m.AzureMachinePool)
	for _, id := range disks {
		assert.NotNil(t, world.Get[armcompute.Disk](w, id).ManagedBy, "%s was detached", id)
	}

	// A drain waits for a volume that Kubernetes knows of. Those that it does not know of outlive their machines too.
	attachment := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "csi-1"}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: "disk.csi.azure.com", NodeName: "demo-workers000000", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("orders")},
	}}
	require.NoError(t, api.Create(t.Context(), attachment))
	attachment.Status.Attached = true
	require.NoError(t, api.Status().Update(t.Context(), attachment))
	workers := w.Machines(nil)
	for i := range workers {
		if _, master := workers[i].Labels[clusterv1.MachineControlPlaneLabel]; !master {
			w.Delete(&workers[i])
		}
	}
	w.Await(func() error {
		require.NoError(t, w.Refresh(m.AzureMachinePool))
		message := world.Condition(m.AzureMachinePool, "Ready").Message
		return world.Unless(strings.Contains(message, "waiting for the PersistentVolume orders to be detached"), "%s", message)
	})
	require.NoError(t, api.Delete(t.Context(), attachment))
	w.Edit(m.AzureMachine, func() { m.AzureMachine.Spec.VMSize = "Standard_D2s_v5" })
	driver.awaitDetached(disks)
	w.Await(func() error {
		var nodes corev1.NodeList
		err := api.List(t.Context(), &nodes)
		return world.Unless(err == nil && len(nodes.Items) == 3 && len(w.Machines(nil)) == 3, "%d nodes: %v", len(nodes.Items), err)
	})
	w.AwaitReady(m.Cluster, m.AzureMachine, deployment, m.AzureMachinePool)

	// The cluster's deletion drains nothing, and leaves the volumes to the user.
	disks = append(disks, driver.attachToEach("pvc-b-")...)
	w.Delete(m.Cluster)
	assert.Contains(t, w.AwaitStalled(m.AzureCluster, "GroupNotEmpty"), "pvc-a-")
	w.Annotate(m.AzureCluster, "foreign-resources", "keep")
	w.AwaitGone(m.Cluster)
	driver.awaitDetached(disks)
	assert.ElementsMatch(t, append(disks, w.Group("demo")), w.Resources())
}

// diskDriver sends the requests of the Azure Disk CSI driver, with the masters' identity.
type diskDriver struct {
	*world.World
	compute *armcompute.ClientFactory
}

func newDiskDriver(w *world.World) diskDriver {
	identity := world.Get[armmsi.Identity](w, w.Group("demo")+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/demo-masters")
	masters := w.Sim.Impersonate("disk driver", *identity.Properties.PrincipalID)
	options := azcore.ClientOptions{Transport: w.Sim.HTTPClient(), Cloud: cloud.Configuration{
		ActiveDirectoryAuthorityHost: w.Sim.URL(),
		Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: w.Sim.URL(), Audience: w.Sim.URL()}},
	}}
	credential, err := azidentity.NewClientSecretCredential(w.Sim.TenantID(), masters.ClientID, masters.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	require.NoError(w.T, err)
	compute, err := armcompute.NewClientFactory(w.Subscription, credential, &arm.ClientOptions{ClientOptions: options})
	require.NoError(w.T, err)
	return diskDriver{w, compute}
}

// attachToEach gives each of the cluster's three machines a new disk, and returns their IDs.
func (d diskDriver) attachToEach(prefix string) (disks []string) {
	machines := d.Machines(nil)
	require.Len(d.T, machines, 3)
	for _, m := range machines {
		disks = append(disks, d.attach(prefix+m.Name, strings.TrimPrefix(m.Spec.ProviderID, "azure://")))
	}
	return disks
}

func (d diskDriver) attach(name, machine string) (id string) {
	ctx, live := d.T.Context(), world.Get[armcompute.VirtualMachine](d.World, machine)
	_, err := d.compute.NewDisksClient().BeginCreateOrUpdate(ctx, "demo", name, armcompute.Disk{
		Location: live.Location, Zones: live.Zones, Tags: map[string]*string{"k8s-azure-created-by": new("kubernetes-azure-dd")},
		SKU: &armcompute.DiskSKU{Name: new(armcompute.DiskStorageAccountTypesStandardSSDLRS)},
		Properties: &armcompute.DiskProperties{
			DiskSizeGB: new(int32(8)), CreationData: &armcompute.CreationData{CreateOption: new(armcompute.DiskCreateOptionEmpty)},
		},
	}, nil)
	require.NoError(d.T, err)

	id = d.Compute("demo", "disks/"+name)
	d.awaitSucceeded(id)
	attached := live.Properties.StorageProfile.DataDisks
	storage := &armcompute.StorageProfile{DataDisks: append(attached, &armcompute.DataDisk{
		Name: &name, Lun: new(int32(len(attached))), Caching: new(armcompute.CachingTypesReadOnly),
		CreateOption: new(armcompute.DiskCreateOptionTypesAttach), ManagedDisk: &armcompute.ManagedDiskParameters{ID: &id},
	})}
	if strings.Contains(machine, "/virtualMachineScaleSets/") {
		_, err = d.compute.NewVirtualMachineScaleSetVMsClient().BeginUpdate(ctx, "demo", "demo-workers", path.Base(machine),
			armcompute.VirtualMachineScaleSetVM{Location: live.Location, Properties: &armcompute.VirtualMachineScaleSetVMProperties{StorageProfile: storage}}, nil)
	} else {
		_, err = d.compute.NewVirtualMachinesClient().BeginCreateOrUpdate(ctx, "demo", path.Base(machine),
			armcompute.VirtualMachine{Location: live.Location, Properties: &armcompute.VirtualMachineProperties{StorageProfile: storage}}, nil)
	}
	require.NoError(d.T, err)
	d.awaitSucceeded(machine)
	require.NotNil(d.T, world.Get[armcompute.Disk](d.World, id).ManagedBy)
	return id
}

func (d diskDriver) awaitSucceeded(id string) {
	d.Await(func() error {
		state := world.Get[struct {
			Properties struct{ ProvisioningState string }
		}](d.World, id).Properties.ProvisioningState
		return world.Unless(state == "Succeeded", "%s is %s", id, state)
	})
}

// awaitDetached fails the test if one of the disks is gone.
func (d diskDriver) awaitDetached(disks []string) {
	for _, id := range disks {
		d.Await(func() error {
			return world.Unless(world.Get[armcompute.Disk](d.World, id).ManagedBy == nil, "%s is attached", id)
		})
	}
}
