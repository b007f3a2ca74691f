package machine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/workload"
)

func TestWhichLabelsAndAnnotationsReachTheNode(t *testing.T) {
	for key, want := range map[string]struct{ label, annotation bool }{
		"node-role.kubernetes.io/worker":          {label: true},
		"node-restriction.kubernetes.io/pci":      {label: true},
		"team.node-restriction.kubernetes.io/pci": {label: true},
		"node.cluster.x-k8s.io/tier":              {label: true, annotation: true},
		"team.node.cluster.x-k8s.io/tier":         {label: true, annotation: true},
		"cluster.x-k8s.io/deployment-name":        {},
		"team":                                    {},
	} {
		t.Run(key, func(t *testing.T) {
			m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{key: "x"}, Annotations: map[string]string{key: "x"}}}
			var node corev1.Node
			propagate(m, &node)
			assert.Equal(t, want.label, node.Labels[key] == "x", "the label")
			assert.Equal(t, want.annotation, node.Annotations[key] == "x", "the annotation")
		})
	}
}

func TestOnlyWhatCameFromTheMachineLeavesTheNode(t *testing.T) {
	const ours, theirs = "node.cluster.x-k8s.io/ours", "node.cluster.x-k8s.io/theirs"
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{theirs: "x"}, Annotations: map[string]string{theirs: "x"}}}
	propagate(&clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{ours: "x"}, Annotations: map[string]string{ours: "x"}}}, node)
	propagate(&clusterv1.Machine{}, node)
	assert.Equal(t, map[string]string{theirs: "x"}, node.Labels)
	assert.Contains(t, node.Annotations, theirs)
	assert.NotContains(t, node.Annotations, ours)
}

func TestHowTaintsPropagate(t *testing.T) {
	type taints = []clusterv1.MachineTaint
	always := func(value string, effect corev1.TaintEffect) taints {
		return taints{{Key: "gpu", Value: value, Effect: effect, Propagation: clusterv1.MachineTaintPropagationAlways}}
	}
	kept := always("a", corev1.TaintEffectNoSchedule)
	once := taints{{Key: "gpu", Value: "a", Effect: corev1.TaintEffectNoSchedule, Propagation: clusterv1.MachineTaintPropagationOnInitialization}}
	for name, tc := range map[string]struct {
		first, then taints
		// removed has someone take the first taints off the node.
		removed bool
		want    []string
	}{
		"Always is set on a node that has joined":            {then: kept, want: []string{"gpu=a:NoSchedule"}},
		"Always is set again":                                {first: kept, removed: true, then: kept, want: []string{"gpu=a:NoSchedule"}},
		"Always gets a new value":                            {first: kept, then: always("b", corev1.TaintEffectNoSchedule), want: []string{"gpu=b:NoSchedule"}},
		"Always gets a new effect":                           {first: kept, then: always("a", corev1.TaintEffectNoExecute), want: []string{"gpu=a:NoExecute"}},
		"Always leaves with the Machine's":                   {first: kept},
		"Always stays when it becomes OnInitialization":      {first: kept, then: once, want: []string{"gpu=a:NoSchedule"}},
		"OnInitialization outlasts the Machine's":            {first: once, want: []string{"gpu=a:NoSchedule"}},
		"OnInitialization is not set again":                  {first: once, removed: true, then: once},
		"OnInitialization is not set on an initialized node": {then: once},
	} {
		t.Run(name, func(t *testing.T) {
			node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectNoSchedule}}}}
			propagate(&clusterv1.Machine{Spec: clusterv1.MachineSpec{Taints: tc.first}}, node)
			if tc.removed {
				node.Spec.Taints = node.Spec.Taints[:1]
			}
			propagate(&clusterv1.Machine{Spec: clusterv1.MachineSpec{Taints: tc.then}}, node)
			var got []string
			for _, taint := range node.Spec.Taints {
				got = append(got, taint.ToString())
			}
			assert.Equal(t, append([]string{"theirs:NoSchedule"}, tc.want...), got)
		})
	}
}

func TestAReportWritesTheMachineAndItsNodeOnce(t *testing.T) {
	f := newFixture(t)
	want := desired()
	want.Metadata.Labels = map[string]string{"node-role.kubernetes.io/worker": ""}
	m, node := f.ensure(nil, want), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	require.NoError(t, f.Workload.API.Create(t.Context(), node))
	report := func() (versions [2]string) {
		nodes, err := workload.ListNodes(t.Context(), f.Workload, client.ObjectKey{})
		require.NoError(t, err)
		require.NoError(t, f.machines.Report(t.Context(), m, Observed{Node: nodes["a"]}))
		require.NoError(t, f.Workload.API.Get(t.Context(), client.ObjectKeyFromObject(node), node))
		m = f.only()
		return [2]string{m.ResourceVersion, node.ResourceVersion}
	}

	first := report()
	assert.Equal(t, "Running", m.Status.Phase)
	assert.Equal(t, want.Metadata.Labels, node.Labels)
	assert.Subset(t, node.Annotations, map[string]string{
		"cluster.x-k8s.io/machine": "a", "cluster.x-k8s.io/cluster-name": "demo", "cluster.x-k8s.io/cluster-namespace": "shop",
		"cluster.x-k8s.io/owner-kind": "MachineSet", "cluster.x-k8s.io/owner-name": "workers-1",
	}, "the cluster autoscaler finds the Machine by these")
	assert.Equal(t, first, report())
}
