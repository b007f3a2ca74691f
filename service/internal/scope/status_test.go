package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestAStatusThatGoesBackWhileTheCacheIsBehindIsWritten(t *testing.T) {
	d, _, _ := newDeps(t)
	d.StatusWrites = scope.NewWrites()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "one", UID: "first"}}
	require.NoError(t, d.Client.Create(t.Context(), node))
	set := func(node *corev1.Node, phase corev1.NodePhase) error {
		return d.EditStatus(t.Context(), node, func() { node.Status.Phase = phase })
	}
	require.NoError(t, set(node, corev1.NodeRunning))
	cached := node.DeepCopy()
	require.NoError(t, set(cached, corev1.NodeRunning), "the cache is current")

	require.NoError(t, set(node, corev1.NodePending))
	assert.True(t, apierrors.IsConflict(set(cached, corev1.NodeRunning)))

	require.NoError(t, d.Live.Get(t.Context(), client.ObjectKeyFromObject(node), cached))
	require.NoError(t, set(cached, corev1.NodeRunning))
	require.NoError(t, d.Live.Get(t.Context(), client.ObjectKeyFromObject(node), node))
	assert.Equal(t, corev1.NodeRunning, node.Status.Phase)
}
