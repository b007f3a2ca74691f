package world

import (
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Deployment returns a MachineDeployment of the cluster, and its template, that are like its pool. Call it before the pool is edited.
func (m Manifests) Deployment(name string, replicas int32) (*clusterv1.MachineDeployment, *infrav1.AzureMachineTemplate) {
	md := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: m.Cluster.Name, Replicas: &replicas, Template: *m.MachinePool.Spec.Template.DeepCopy(),
		Selector: metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.MachineDeploymentNameLabel: name}},
	}}
	md.Spec.Template.Spec.InfrastructureRef.Kind, md.Spec.Template.Spec.InfrastructureRef.Name = "AzureMachineTemplate", name
	template := &infrav1.AzureMachineTemplate{ObjectMeta: metav1.ObjectMeta{Name: name}}
	vm := m.AzureMachinePool.Spec.Template
	template.Spec.Template.Spec = infrav1.AzureMachineSpec{VMSize: vm.VMSize, OSDisk: *vm.OSDisk.DeepCopy()}
	return md, template
}

// Machines returns the world's Machines that have the labels, by name.
func (w *World) Machines(labels client.MatchingLabels) []clusterv1.Machine {
	w.T.Helper()
	var machines clusterv1.MachineList
	require.NoError(w.T, w.Kube.List(w.T.Context(), &machines, labels))
	return machines.Items
}

// MachinesAndSets returns all of the world's Machines and MachineSets.
func (w *World) MachinesAndSets() (all []client.Object) {
	w.T.Helper()
	var sets clusterv1.MachineSetList
	require.NoError(w.T, w.Kube.List(w.T.Context(), &sets))
	for _, set := range sets.Items {
		all = append(all, &set)
	}
	for _, machine := range w.Machines(nil) {
		all = append(all, &machine)
	}
	return all
}
