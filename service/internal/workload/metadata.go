package workload

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Metadata is what a Machine can set on its Node.
type Metadata struct {
	// Labels and Annotations hold only the keys of Cluster API, of node roles and of node restrictions.
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
}

func metadataOf(node *corev1.Node) Metadata {
	m := Metadata{Labels: settable(node.Labels), Annotations: settable(node.Annotations)}
	for _, taint := range node.Spec.Taints {
		m.Taints = append(m.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	return m
}

// settable leaves out what others change all the time, which would count as drift.
func settable(all map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range all {
		domain, _, _ := strings.Cut(key, "/")
		if domain == clusterv1.NodeRoleLabelPrefix || strings.HasSuffix(domain, clusterv1.NodeRestrictionLabelDomain) ||
			strings.HasSuffix(domain, clusterv1.GroupVersion.Group) {
			kept[key] = value
		}
	}
	return kept
}

// EditNode lets change alter the labels, annotations and taints of this very node. It sends no
// request if that makes no difference to the node as it was listed.
func EditNode(ctx context.Context, clusters Clusters, cluster types.NamespacedName, listed Node, change func(*corev1.Node)) error {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(listed.Metadata.Labels), Annotations: maps.Clone(listed.Metadata.Annotations)},
		Spec:       corev1.NodeSpec{Taints: slices.Clone(listed.Metadata.Taints)},
	}
	if change(node); equality.Semantic.DeepEqual(metadataOf(node), listed.Metadata) {
		return nil
	}
	c, err := clusters.Client(ctx, cluster)
	if err != nil {
		return err
	}
	return Explain(client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var live corev1.Node
		if err := c.Get(ctx, client.ObjectKey{Name: listed.Name}, &live); err != nil || live.UID != listed.UID {
			return err
		}
		before := live.DeepCopy()
		change(&live)
		return c.Patch(ctx, &live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})))
}
