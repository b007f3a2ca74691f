package capz

import (
	"fmt"
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// makeDeployment takes the steps of the controllers of a MachineDeployment and of its one MachineSet.
func (c *Cluster) makeDeployment() {
	md := c.MachineDeployment
	c.storeInCluster(md, clusterv1.MachineDeploymentFinalizer)
	annotate(md, clusterv1.RevisionAnnotation, "1")
	c.storeTemplate(c.WorkerConfigTemplate)
	c.storeTemplate(c.WorkerTemplate)
	c.storeCloudConfig(c.WorkerTemplate, c.WorkerTemplate.Spec.Template.Spec.UserAssignedIdentities)
	c.storeMachineSet()

	n := md.Spec.Replicas
	var machines []*clusterv1.Machine
	for range *n {
		machines = append(machines, c.makeWorker())
	}
	for _, machine := range machines {
		c.awaitMachine(machine)
		c.Workers = append(c.Workers, machine.Name)
	}
	md.Status = clusterv1.MachineDeploymentStatus{
		Conditions: isTrue("Available", "Available"), ObservedGeneration: 1, Phase: string(clusterv1.MachineDeploymentPhaseRunning),
		Replicas: n, ReadyReplicas: n, AvailableReplicas: n, UpToDateReplicas: n, Selector: metav1.FormatLabelSelector(&md.Spec.Selector),
	}
	c.machineSet.Status = clusterv1.MachineSetStatus{
		Conditions: isTrue("MachinesReady", "Ready"), ObservedGeneration: 1,
		Replicas: n, ReadyReplicas: n, AvailableReplicas: n, UpToDateReplicas: n, Selector: metav1.FormatLabelSelector(&c.machineSet.Spec.Selector),
	}
}

func (c *Cluster) storeMachineSet() {
	md, suffix := c.MachineDeployment, rand.String(5)
	// Upstream's number is a hash of the template, which nothing computes again.
	hash := map[string]string{clusterv1.MachineDeploymentUniqueLabel: fmt.Sprintf("%d-%s", rand.Int63nRange(1e9, 4e9), suffix)}
	set := &clusterv1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Name: md.Name + "-" + suffix, Labels: labels.Merge(md.Spec.Template.Labels, hash), Annotations: map[string]string{
			clusterv1.RevisionAnnotation:        "1",
			clusterv1.DesiredReplicasAnnotation: strconv.Itoa(int(*md.Spec.Replicas)),
			clusterv1.MaxReplicasAnnotation:     strconv.Itoa(int(*md.Spec.Replicas) + md.Spec.Rollout.Strategy.RollingUpdate.MaxSurge.IntValue()),
		}},
		Spec: clusterv1.MachineSetSpec{
			ClusterName: c.name, Replicas: md.Spec.Replicas, Template: *md.Spec.Template.DeepCopy(),
			Selector: metav1.LabelSelector{MatchLabels: labels.Merge(md.Spec.Selector.MatchLabels, hash)},
		},
	}
	set.Spec.Template.Labels = maps.Clone(set.Labels)
	c.store(set, byDeployment, clusterv1.MachineSetFinalizer)
	controlledBy(set, md)
	c.machineSet = set
}

func (c *Cluster) makeWorker() *clusterv1.Machine {
	set := c.machineSet
	machine := &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: set.Name + "-" + rand.String(5), Labels: labels.Merge(set.Labels, map[string]string{clusterv1.MachineSetNameLabel: set.Name})},
		Spec:       *set.Spec.Template.Spec.DeepCopy(),
	}
	c.storeMachine(machine, set, byMachineSet)
	config := &bootstrapv1.KubeadmConfig{Spec: *c.WorkerConfigTemplate.Spec.Template.Spec.DeepCopy()}
	clonedFrom(config, c.WorkerConfigTemplate)
	c.provision(machine, c.WorkerTemplate, config, byMachineSet)
	return machine
}
