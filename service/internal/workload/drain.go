package workload

import (
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Drain cordons a node and asks for its pods' eviction, without waiting for it.
// It returns nil once they are gone, and until then a pending outcome that
// names one, with the disruption budget that holds it if there is one.
func Drain(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string) error {
	return drainBy(ctx, clusters, cluster, name, evict)
}

// DeletePods is Drain, but asks no disruption budget. The pods still get their grace periods.
func DeletePods(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string) error {
	return drainBy(ctx, clusters, cluster, name, func(ctx context.Context, clientset kubernetes.Interface, pod corev1.Pod) error {
		return Explain(client.IgnoreNotFound(clientset.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})))
	})
}

func drainBy(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string, remove func(context.Context, kubernetes.Interface, corev1.Pod) error) error {
	helper, node, err := cordon(ctx, clusters, cluster, name, true)
	if node == nil {
		return err
	}
	// Nobody will ever report the end of a pod on a node that is silent.
	if problemOf(node) == notReporting {
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	pods, errs := helper.GetPodsForDeletion(name)
	if err := errors.Join(errs...); err != nil {
		return Explain(err)
	}
	var held, leaving []error
	for _, pod := range pods.Pods() {
		if pod.DeletionTimestamp == nil {
			held = append(held, remove(ctx, helper.Client, pod))
		}
		leaving = append(leaving, chain.Pending(reason.Draining, "draining %s: waiting for the pod %s/%s to end", name, pod.Namespace, pod.Name))
	}
	return chain.Join(append(held, leaving...)...)
}

// Cordon keeps new pods off a node.
func Cordon(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string) error {
	_, _, err := cordon(ctx, clusters, cluster, name, true)
	return err
}

// Uncordon lets pods onto a node again.
func Uncordon(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string) error {
	_, _, err := cordon(ctx, clusters, cluster, name, false)
	return err
}

// cordon returns no node if there is none, or with an error.
func cordon(ctx context.Context, clusters Clusters, cluster types.NamespacedName, name string, closed bool) (*drain.Helper, *corev1.Node, error) {
	clientset, err := clusters.Clientset(ctx, cluster)
	if err != nil {
		return nil, nil, err
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: clientset, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
	}
	node, err := clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		err = drain.RunCordonOrUncordon(helper, node, closed)
	}
	if err != nil {
		return nil, nil, Explain(client.IgnoreNotFound(err))
	}
	return helper, node, nil
}

func evict(ctx context.Context, clientset kubernetes.Interface, pod corev1.Pod) error {
	// The typed client would sleep through a refusal's Retry-After, ten times over.
	err := clientset.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).MaxRetries(0).Do(ctx).Error()
	if cause, held := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); held {
		return chain.Pending(reason.DrainBlocked, "draining %s: the pod %s/%s cannot be evicted: %s", pod.Spec.NodeName, pod.Namespace, pod.Name, cause.Message)
	}
	return Explain(client.IgnoreNotFound(err))
}
