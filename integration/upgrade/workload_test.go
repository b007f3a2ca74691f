//go:build upgrade

package upgrade_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func inDefault(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

// nodes returns the cluster's nodes whose names have the prefix.
func (s *suite) nodes(cluster, prefix string) []corev1.Node {
	s.T.Helper()
	var nodes corev1.NodeList
	s.Await(func() error { return s.workloads[cluster].List(s.T.Context(), &nodes) })
	return slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool { return !strings.HasPrefix(n.Name, prefix) })
}

func isReady(node corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// nodeCounts sorts a pool's nodes. Each counts once, and only an outdated one counts as cordoned.
type nodeCounts struct{ updated, outdated, cordoned, other int }

func (s *suite) awaitNodes(cluster, pool string, want nodeCounts) {
	s.T.Helper()
	s.Await(func() error {
		var got nodeCounts
		for _, node := range s.nodes(cluster, pool) {
			switch size := node.Labels[corev1.LabelInstanceTypeStable]; {
			case isReady(node) && size == newSize && !node.Spec.Unschedulable:
				got.updated++
			case isReady(node) && size == oldSize && !node.Spec.Unschedulable:
				got.outdated++
			case isReady(node) && size == oldSize:
				got.cordoned++
			default:
				got.other++
			}
		}
		return world.Unless(got == want, "the nodes of %s are %+v, not %+v", pool, got, want)
	})
}

// blockDrains runs a pod on each of the pool's nodes, under a disruption budget that allows no eviction.
func (s *suite) blockDrains(pool string) {
	s.T.Helper()
	ctx, api, labels := s.T.Context(), s.workloads[rolling], map[string]string{"pool": pool}
	require.NoError(s.T, api.Create(ctx, &corev1.ServiceAccount{ObjectMeta: inDefault(pool)}))
	require.NoError(s.T, api.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: inDefault(pool), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels}, MaxUnavailable: new(intstr.FromInt32(0)),
	}}))
	for _, node := range s.nodes(rolling, pool) {
		pod := &corev1.Pod{ObjectMeta: inDefault(node.Name), Spec: corev1.PodSpec{
			NodeName: node.Name, ServiceAccountName: pool, Containers: []corev1.Container{{Name: "shop", Image: "shop"}},
		}}
		pod.Labels = labels
		require.NoError(s.T, api.Create(ctx, pod))
		// A budget does not protect a pod that is pending.
		s.Await(func() error {
			require.NoError(s.T, api.Get(ctx, client.ObjectKeyFromObject(pod), pod))
			return world.Unless(pod.Status.Phase == corev1.PodRunning, "the pod %s is %s", pod.Name, pod.Status.Phase)
		})
	}
}

// unblockDrains deletes the disruption budgets, and returns the nodes of the pods that they have protected.
func (s *suite) unblockDrains() (nodes []string) {
	s.T.Helper()
	ctx, api := s.T.Context(), s.workloads[rolling]
	var pods corev1.PodList
	require.NoError(s.T, api.List(ctx, &pods, client.InNamespace(metav1.NamespaceDefault)))
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	require.Len(s.T, nodes, 2*len(rollingPools), "a pod was deleted in spite of its disruption budget")
	require.NoError(s.T, api.DeleteAllOf(ctx, &policyv1.PodDisruptionBudget{}, client.InNamespace(metav1.NamespaceDefault)))
	return nodes
}

func (s *suite) storeConfigMap(cluster string) {
	s.T.Helper()
	stored := &corev1.ConfigMap{ObjectMeta: inDefault("orders")}
	require.NoError(s.T, s.workloads[cluster].Create(s.T.Context(), stored))
	s.configMaps[cluster] = stored.UID
}

// assertClustersWork checks that each cluster has kept its data, and that each machine is a node that takes pods.
func (s *suite) assertClustersWork() {
	s.T.Helper()
	var names []string
	for _, cluster := range clusters {
		for _, node := range s.nodes(cluster, "") {
			names = append(names, node.Name)
			assert.True(s.T, isReady(node) && !node.Spec.Unschedulable, "%s is not Ready, or is cordoned", node.Name)
		}
		stored := &corev1.ConfigMap{ObjectMeta: inDefault("orders")}
		assert.NoError(s.T, s.workloads[cluster].Get(s.T.Context(), client.ObjectKeyFromObject(stored), stored), cluster)
		assert.Equal(s.T, s.configMaps[cluster], stored.UID, cluster)
	}
	assert.ElementsMatch(s.T, slices.Collect(maps.Keys(s.machines())), names)
}
