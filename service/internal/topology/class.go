package topology

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// deriveNames takes the random ending off the names that a class leaves open. Azure's resources are named
// after these objects, so a Cluster that is applied again finds them, and a plan can show them.
func deriveNames(class *clusterv1.ClusterClass) {
	const cluster = "{{ .cluster.name }}"
	orElse := func(template *string, derived string) { *template = cmp.Or(*template, derived) }
	spec := &class.Spec
	orElse(&spec.Infrastructure.Naming.Template, cluster)
	orElse(&spec.ControlPlane.Naming.Template, cluster)
	for i := range spec.Workers.MachineDeployments {
		orElse(&spec.Workers.MachineDeployments[i].Naming.Template, cluster+"-{{ .machineDeployment.topologyName }}")
	}
	for i := range spec.Workers.MachinePools {
		orElse(&spec.Workers.MachinePools[i].Naming.Template, cluster+"-{{ .machinePool.topologyName }}")
	}
}

// derivePoolName does the same for a new AzureMachinePool, which has no naming template, and for the MachinePool that refers to it.
func derivePoolName(obj *unstructured.Unstructured) {
	name := model.TopologyOf(obj) + "-" + obj.GetLabels()[clusterv1.ClusterTopologyMachinePoolNameLabel]
	switch obj.GetKind() {
	case model.KindAzureMachinePool:
		obj.SetName(name)
	case model.KindMachinePool:
		_ = unstructured.SetNestedField(obj.Object, name, "spec", "template", "spec", "infrastructureRef", "name") // Cluster API has just set it.
	}
}

// deriveStatus gives a class the variables that its reconciler will. Without extensions, those are the spec's, so
// neither a plan nor a Cluster that is applied together with its class has to wait for that reconciler.
func deriveStatus(class *clusterv1.ClusterClass) {
	status := &class.Status
	status.ObservedGeneration, status.Variables = class.Generation, nil
	for _, v := range class.Spec.Variables {
		status.Variables = append(status.Variables, clusterv1.ClusterClassStatusVariable{
			Name:        v.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{{From: clusterv1.VariableDefinitionFromInline, Required: v.Required, Schema: v.Schema}},
		})
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: clusterv1.ClusterClassVariablesReadyCondition, Status: metav1.ConditionTrue, Reason: clusterv1.ClusterClassVariablesReadyReason,
	})
}
