package stock_test

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c *cluster) masterAndNode(name string) (*clusterv1.Machine, *corev1.Node) {
	machine, node := &clusterv1.Machine{ObjectMeta: named(name)}, &corev1.Node{}
	machine.Namespace = c.Namespace
	require.NoError(c.T, c.Refresh(machine))
	require.NoError(c.T, c.Workload("demo").Get(c.T.Context(), client.ObjectKey{Name: machine.Name}, node))
	return machine, node
}

func (c *cluster) labelsTheMasterInPlace() {
	const role = "node-role.kubernetes.io/ingress"
	t, writes := c.T, c.AzureWrites()
	c.Edit(c.controlPlane, func() {
		template := &c.controlPlane.Spec.MachineTemplate
		template.ObjectMeta.Labels = map[string]string{"team": "blue", role: ""}
		template.Spec.Taints = []clusterv1.MachineTaint{{Key: "team", Effect: corev1.TaintEffectPreferNoSchedule, Propagation: clusterv1.MachineTaintPropagationAlways}}
		template.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(90))
	})
	c.AwaitReady(c.controlPlane)
	machine, node := c.masterAndNode("demo-master-0")
	assert.True(t, metav1.IsControlledBy(machine, c.controlPlane))
	assert.Subset(t, machine.Labels, map[string]string{"team": "blue", role: "", clusterv1.MachineControlPlaneNameLabel: c.controlPlane.Name})
	assert.Equal(t, new(int32(90)), machine.Spec.Deletion.NodeDrainTimeoutSeconds)
	assert.Contains(t, node.Labels, role)
	assert.Contains(t, node.Spec.Taints, corev1.Taint{Key: "team", Effect: corev1.TaintEffectPreferNoSchedule})
	assert.Equal(t, writes, c.AzureWrites())
}

func (c *cluster) rollsTheMasterOnRequest() {
	c.Edit(c.controlPlane, func() { c.controlPlane.Spec.Rollout.After = metav1.NewTime(c.Clock.Now()) })
	c.AwaitReady(c.controlPlane)
	assert.Equal(c.T, 1, c.count("DELETE", "/virtualMachines/demo-master-0"))
	successor, _ := c.masterAndNode("demo-master-1")
	assert.Equal(c.T, "blue", successor.Labels["team"])
}
