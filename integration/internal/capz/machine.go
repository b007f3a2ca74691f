package capz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	azureutil "sigs.k8s.io/cluster-api-provider-azure/util/azure"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func (c *Cluster) storeMachine(machine *clusterv1.Machine, owner client.Object, by manager) {
	machine.Spec.ClusterName = c.name
	fill(&machine.Spec.Deletion.NodeDeletionTimeoutSeconds, new(nodeDeletionTimeoutSeconds))
	label(machine, map[string]string{clusterv1.ClusterNameLabel: c.name})
	c.store(machine, by, clusterv1.MachineFinalizer)
	controlledBy(machine, owner)
}

func clonedFrom(obj, template client.Object) {
	annotate(obj, clusterv1.TemplateClonedFromNameAnnotation, template.GetName())
	annotate(obj, clusterv1.TemplateClonedFromGroupKindAnnotation, template.GetObjectKind().GroupVersionKind().GroupKind().String())
}

// provision gives a Machine its KubeadmConfig, its AzureMachine and its VM.
func (c *Cluster) provision(machine *clusterv1.Machine, template *infrav1.AzureMachineTemplate, config *bootstrapv1.KubeadmConfig, by manager) {
	infra := &infrav1.AzureMachine{Spec: *template.Spec.Template.Spec.DeepCopy()}
	c.store(config, by)
	c.store(infra, by, infrav1.MachineFinalizer)
	for _, obj := range []client.Object{config, infra} {
		obj.SetName(machine.Name)
		label(obj, machine.Labels)
		controlledBy(obj, machine)
	}
	machine.Spec.InfrastructureRef, machine.Spec.Bootstrap = refTo(infra), clusterv1.Bootstrap{ConfigRef: refTo(config), DataSecretName: new(config.Name)}

	role := infrav1.SubnetNode
	if _, ok := machine.Labels[clusterv1.MachineControlPlaneLabel]; ok {
		role = infrav1.SubnetControlPlane
	}
	fill(&infra.Spec.Diagnostics, managedBootDiagnostics())
	fill(&infra.Spec.NetworkInterfaces[0].SubnetName, c.subnet(role).Name)
	c.makeVM(machine, &infra.Spec, role, c.bootstrap(config, machine.Spec.Version, role))

	machine.Spec.ProviderID = c.providerID("virtualMachines/" + machine.Name)
	infra.Spec.ProviderID = new(machine.Spec.ProviderID)
	infra.Status = infrav1.AzureMachineStatus{Ready: true, VMState: new(infrav1.Succeeded), Conditions: providerReady()}
	clonedFrom(infra, template)
	annotate(infra, "cluster-api-provider-azure", "true")
	annotate(infra, clusterctlv1.BlockMoveAnnotation, "true")
	annotate(infra, azure.VMTagsLastAppliedAnnotation, toJSON(c.machineTags(infra.Spec.AdditionalTags)))
}

// awaitBoot waits until cloud-init has finished on a VM or an instance.
func (c *Cluster) awaitBoot(id string) {
	c.w.Await(func() error {
		console := c.w.Sim.Console(id)
		require.NotContains(c.t, console, "boot: failed")
		return world.Unless(strings.Contains(console, "boot: finished"), "the console of %s is\n%s", id, console)
	})
}

// awaitMachine waits until a Machine's node is Ready. Like Cluster API, it annotates the node and removes its own taint from it.
func (c *Cluster) awaitMachine(machine *clusterv1.Machine) {
	c.awaitBoot(strings.TrimPrefix(machine.Spec.ProviderID, azureutil.ProviderIDPrefix))
	var node *corev1.Node
	c.w.Await(func() (err error) {
		if node, err = c.readyNode(machine.Spec.ProviderID); err != nil {
			return err
		}
		before, owner := node.DeepCopy(), metav1.GetControllerOf(machine)
		node.Annotations = labels.Merge(node.Annotations, map[string]string{
			clusterv1.ClusterNameAnnotation: c.name, clusterv1.ClusterNamespaceAnnotation: c.w.Namespace, clusterv1.MachineAnnotation: machine.Name,
			clusterv1.OwnerKindAnnotation: owner.Kind, clusterv1.OwnerNameAnnotation: owner.Name,
		})
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == clusterv1.NodeUninitializedTaint.Key })
		return c.Workload.Patch(c.t.Context(), node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	machine.Status = clusterv1.MachineStatus{
		Conditions: isTrue("Ready", "Ready"), ObservedGeneration: 1, Phase: string(clusterv1.MachinePhaseRunning),
		NodeRef: clusterv1.MachineNodeReference{Name: node.Name}, NodeInfo: &node.Status.NodeInfo,
		Initialization: clusterv1.MachineInitializationStatus{InfrastructureProvisioned: new(true), BootstrapDataSecretCreated: new(true)},
	}
}

func (c *Cluster) readyNode(providerID string) (*corev1.Node, error) {
	var nodes corev1.NodeList
	if err := c.Workload.List(c.t.Context(), &nodes); err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if node.Spec.ProviderID == providerID && slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		}) {
			return &node, nil
		}
	}
	return nil, fmt.Errorf("no node that is Ready has the provider ID %s", providerID)
}
