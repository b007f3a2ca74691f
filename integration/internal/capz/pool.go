package capz

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/resourceskus"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/scalesets"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// makePool takes the steps of the controllers of a MachinePool and its AzureMachinePool.
func (c *Cluster) makePool() {
	pool, infra, config := c.MachinePool, c.AzureMachinePool, c.PoolConfig
	c.storeInCluster(pool, clusterv1.MachinePoolFinalizer)
	c.store(config, byUser)
	c.store(infra, byUser, clusterv1.MachinePoolFinalizer)
	for _, obj := range []client.Object{config, infra} {
		label(obj, map[string]string{clusterv1.ClusterNameLabel: c.name})
		controlledBy(obj, pool)
	}
	annotate(infra, clusterctlv1.BlockMoveAnnotation, "true")
	annotate(infra, azure.VMSSTagsLastAppliedAnnotation, toJSON(c.machineTags(infra.Spec.AdditionalTags)))
	c.storeCloudConfig(infra, infra.Spec.UserAssignedIdentities)

	template := &pool.Spec.Template.Spec
	template.Bootstrap.DataSecretName = new(config.Name)
	fill(&infra.Spec.Template.NetworkInterfaces[0].SubnetName, c.subnet(infrav1.SubnetNode).Name)
	image := c.image(infra.Spec.Template.Image, template.Version)
	id := c.makeScaleSet(image, c.bootstrap(config, template.Version, infrav1.SubnetNode))

	infra.Spec.ProviderID = c.providerID("virtualMachineScaleSets/" + infra.Name)
	n := pool.Spec.Replicas
	pool.Status = clusterv1.MachinePoolStatus{
		ObservedGeneration: 1, Phase: string(clusterv1.MachinePoolPhaseRunning), Replicas: n, ReadyReplicas: n, AvailableReplicas: n,
		Initialization: clusterv1.MachinePoolInitializationStatus{InfrastructureProvisioned: new(true), BootstrapDataSecretCreated: new(true)},
	}
	for _, instance := range world.List[armcompute.VirtualMachineScaleSetVM](c.w, id+"/virtualMachines") {
		machine := c.storeInstance(*instance.InstanceID)
		c.awaitMachine(machine)
		infra.Spec.ProviderIDList = append(infra.Spec.ProviderIDList, machine.Spec.ProviderID)
		pool.Status.NodeRefs = append(pool.Status.NodeRefs, corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: machine.Status.NodeRef.Name})
	}
	pool.Spec.ProviderIDList = infra.Spec.ProviderIDList
	infra.Status = expv1.AzureMachinePoolStatus{
		Ready: true, Replicas: *n, Image: image, Conditions: providerReady(), ProvisioningState: new(infrav1.Succeeded),
		InfrastructureMachineKind: expv1.AzureMachinePoolMachineKind,
	}
}

func (c *Cluster) makeScaleSet(image *infrav1.Image, customData string) string {
	infra, vm, vnet := c.AzureMachinePool, c.AzureMachinePool.Spec.Template, c.network().Vnet
	outbound := ptr.Deref(c.network().NodeOutboundLB, infrav1.LoadBalancerSpec{})
	spec := &scalesets.ScaleSetSpec{
		Name: infra.Name, Capacity: int64(*c.MachinePool.Spec.Replicas), OrchestrationMode: infra.Spec.OrchestrationMode, FailureDomains: c.MachinePool.Spec.FailureDomains,
		Size: vm.VMSize, SKU: *c.sku(vm.VMSize, resourceskus.VirtualMachines), VMImage: image, BootstrapData: customData,
		SSHKeyData: vm.SSHPublicKey, OSDisk: vm.OSDisk, DataDisks: vm.DataDisks, Identity: infra.Spec.Identity, UserAssignedIdentities: infra.Spec.UserAssignedIdentities,
		SpotVMOptions: vm.SpotVMOptions, SecurityProfile: vm.SecurityProfile, DiagnosticsProfile: vm.Diagnostics, TerminateNotificationTimeout: vm.TerminateNotificationTimeout,
		VNetName: vnet.Name, VNetResourceGroup: vnet.ResourceGroup, NetworkInterfaces: vm.NetworkInterfaces,
		PublicLBName: outbound.Name, PublicLBAddressPoolName: outbound.BackendPool.Name,
		SubscriptionID: c.w.Subscription, ResourceGroup: c.group(), Location: infra.Spec.Location, ClusterName: c.name, AdditionalTags: c.machineTags(infra.Spec.AdditionalTags),
	}
	if extension := bootstrapExtension(vm.DisableVMBootstrapExtension, infra.Name); extension != nil {
		spec.VMSSExtensionSpecs = []azure.ResourceSpecGetter{&scalesets.VMSSExtensionSpec{ExtensionSpec: *extension, ResourceGroup: c.group()}}
	}
	return c.create("Compute/virtualMachineScaleSets", spec)
}

// storeInstance stores the Machine and the AzureMachinePoolMachine of an instance.
func (c *Cluster) storeInstance(instanceID string) *clusterv1.Machine {
	pool, infra := c.MachinePool, c.AzureMachinePool
	name, providerID := infra.Name+"-"+instanceID, infra.Spec.ProviderID+"/virtualMachines/"+instanceID
	machine := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1.MachinePoolNameLabel: pool.Name}},
		Spec:       clusterv1.MachineSpec{ProviderID: providerID, Version: pool.Spec.Template.Spec.Version, Bootstrap: clusterv1.Bootstrap{DataSecretName: new("")}},
	}
	c.storeMachine(machine, pool, byPool)
	instance := &expv1.AzureMachinePoolMachine{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(machine.Labels, map[string]string{
			expv1.MachinePoolNameLabel: infra.Name, c.name: string(infrav1.ResourceLifecycleOwned),
		})},
		Spec:   expv1.AzureMachinePoolMachineSpec{ProviderID: providerID, InstanceID: instanceID},
		Status: expv1.AzureMachinePoolMachineStatus{Ready: true, LatestModelApplied: true, Version: machine.Spec.Version, Conditions: providerReady()},
	}
	c.store(instance, byController, expv1.AzureMachinePoolMachineFinalizer)
	ownedBy(instance, infra)
	controlledBy(instance, machine)
	machine.Spec.InfrastructureRef = refTo(instance)
	return machine
}
