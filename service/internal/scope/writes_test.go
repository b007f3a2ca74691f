package scope_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestAReconcileSeesItsOwnWritesWhileTheCacheIsBehind(t *testing.T) {
	label := client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"labels": {"old": null, "new": "1"}}}`))
	loseReply := interceptor.Funcs{Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
		return errors.Join(c.Patch(ctx, obj.DeepCopyObject().(client.Object), patch), context.DeadlineExceeded)
	}}
	for name, tc := range map[string]struct {
		funcs    interceptor.Funcs
		deleting bool
		// write gets a client whose writes are noted, and one of somebody else's.
		write func(ctx context.Context, own, other client.Client, node *corev1.Node) error
		want  string
	}{
		"another's write is left to the cache": {want: "old", write: func(ctx context.Context, _, other client.Client, node *corev1.Node) error {
			return other.Patch(ctx, node, label)
		}},
		"but not during a deletion": {want: "new", deleting: true, write: func(ctx context.Context, _, other client.Client, node *corev1.Node) error {
			return other.Patch(ctx, node, label)
		}},
		"a patch": {want: "new", write: func(ctx context.Context, own, _ client.Client, node *corev1.Node) error {
			return own.Patch(ctx, node, label)
		}},
		"a patch whose reply was lost": {want: "new", funcs: loseReply, write: func(ctx context.Context, own, _ client.Client, node *corev1.Node) error {
			assert.Error(t, own.Patch(ctx, node, label))
			return nil
		}},
		"a patch of the status": {want: "new", write: func(ctx context.Context, own, other client.Client, node *corev1.Node) error {
			return errors.Join(other.Patch(ctx, node, label), own.Status().Patch(ctx, node, client.RawPatch(client.Merge.Type(), []byte(`{"status": {"phase": "Running"}}`))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "one", UID: "first", Labels: map[string]string{"old": "1"}, Finalizers: []string{"example.com/hold"}}}
			if tc.deleting {
				node.DeletionTimestamp = new(metav1.Now())
			}
			cached, live := fake.NewClientBuilder().WithObjects(node.DeepCopy()).Build(), fake.NewClientBuilder().WithObjects(node).Build()
			writes := scope.NewWrites()
			require.NoError(t, tc.write(t.Context(), writes.Noting(interceptor.NewClient(live, tc.funcs)), live, node))

			var read corev1.Node
			require.NoError(t, writes.Reader(cached, live).Get(t.Context(), client.ObjectKeyFromObject(node), &read))
			assert.Equal(t, map[string]string{tc.want: "1"}, read.Labels)
		})
	}
}
