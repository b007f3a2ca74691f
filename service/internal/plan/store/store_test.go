package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/plan/store"
)

func pod(namespace, name, app, node string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": app}}, Spec: corev1.PodSpec{NodeName: node}}
}

func holding(t *testing.T, pods ...*corev1.Pod) *store.Store {
	s := store.New(scheme.Scheme, nil)
	for _, p := range pods {
		require.NoError(t, s.Create(t.Context(), p))
	}
	return s
}

func merge(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }

func TestAListShowsWhatMatchesNow(t *testing.T) {
	moved, gone := pod("shop", "b", "web", "n2"), pod("shop", "gone", "web", "n1")
	s := holding(t, pod("shop", "c", "db", "n1"), moved, gone, pod("blog", "d", "web", "n1"), pod("shop", "a", "web", "n2"))
	require.NoError(t, s.IndexField(t.Context(), &corev1.Pod{}, "node", func(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} }))
	require.NoError(t, s.Patch(t.Context(), moved, merge(`{"metadata": {"labels": {"app": null}}, "spec": {"nodeName": "n1"}}`)))
	require.NoError(t, s.Delete(t.Context(), gone))

	web, n1 := client.MatchingLabels{"app": "web"}, client.MatchingFields{"node": "n1"}
	for want, options := range map[string][]client.ListOption{
		"dabc": nil, "abc": {client.InNamespace("shop")}, "da": {web}, "dbc": {n1}, "d": {web, n1}, "dac": {client.HasLabels{"app"}},
		"a": {client.MatchingFields{"node": "n2"}}, "c": {client.MatchingFields{"metadata.name": "c"}}, "": {client.InNamespace("other"), web},
	} {
		kind := metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}
		documents := &unstructured.UnstructuredList{}
		documents.SetGroupVersionKind(kind.GroupVersionKind())
		for _, list := range []client.ObjectList{&corev1.PodList{}, &metav1.PartialObjectMetadataList{TypeMeta: kind}, documents} {
			require.NoError(t, s.List(t.Context(), list, options...))
			var names string
			require.NoError(t, meta.EachListItem(list, func(item runtime.Object) error {
				names += item.(client.Object).GetName()
				return nil
			}))
			assert.Equal(t, want, names, "%T", list)
		}
	}
	assert.ErrorContains(t, s.List(t.Context(), &corev1.PodList{}, client.MatchingFields{"phase": "x"}), "no index")
}

func TestOnlyAWriteChangesWhatIsStored(t *testing.T) {
	created := pod("shop", "a", "web", "")
	s := holding(t, created)
	var read corev1.Pod
	var list corev1.PodList
	require.NoError(t, s.Get(t.Context(), client.ObjectKeyFromObject(created), &read))
	require.NoError(t, s.List(t.Context(), &list))
	for _, p := range []*corev1.Pod{created, &read, &list.Items[0]} {
		p.Labels["app"] = "changed"
	}
	require.NoError(t, s.Update(t.Context(), created, client.DryRunAll))
	require.NoError(t, s.Delete(t.Context(), created, client.DryRunAll))
	require.NoError(t, s.Create(t.Context(), pod("shop", "b", "web", ""), client.DryRunAll))

	require.NoError(t, s.List(t.Context(), &list))
	require.Len(t, list.Items, 1)
	assert.Equal(t, "web", list.Items[0].Labels["app"])
}

func TestAnOutdatedWriteIsRefused(t *testing.T) {
	current := pod("shop", "a", "web", "")
	s, ctx := holding(t, current), t.Context()
	outdated := current.DeepCopy()
	require.NoError(t, s.Update(ctx, current))

	locked := client.MergeFromWithOptions(outdated, client.MergeFromWithOptimisticLock{})
	for name, err := range map[string]error{
		"update": s.Update(ctx, outdated), "patch": s.Patch(ctx, outdated, locked), "status": s.Status().Patch(ctx, outdated, locked),
		"delete":            s.Delete(ctx, outdated, client.Preconditions{ResourceVersion: &outdated.ResourceVersion}),
		"delete a namesake": s.Delete(ctx, current, client.Preconditions{UID: new(types.UID("other"))}),
	} {
		assert.True(t, apierrors.IsConflict(err), "%s: %v", name, err)
	}
	assert.True(t, apierrors.IsAlreadyExists(s.Create(ctx, pod("shop", "a", "web", ""))))
}

func TestTheStatusIsWrittenApartFromTheRest(t *testing.T) {
	p := pod("shop", "a", "web", "")
	s := holding(t, p)
	require.NoError(t, s.Status().Patch(t.Context(), p, merge(`{"spec": {"hostname": "lost"}, "status": {"reason": "kept"}}`)))
	require.NoError(t, s.Patch(t.Context(), p, merge(`{"spec": {"nodeName": "kept"}, "status": {"message": "lost"}}`)))
	assert.Equal(t, corev1.PodSpec{NodeName: "kept"}, p.Spec)
	assert.Equal(t, corev1.PodStatus{Reason: "kept"}, p.Status)
}

func TestADeletedObjectGoesWithItsLastFinalizer(t *testing.T) {
	p := pod("shop", "a", "web", "")
	p.Finalizers = []string{"example.com/hold"}
	s, name := holding(t, p), client.ObjectKeyFromObject(p)
	require.NoError(t, s.Delete(t.Context(), p))
	require.NoError(t, s.Get(t.Context(), name, p))
	assert.NotNil(t, p.DeletionTimestamp)

	require.NoError(t, s.Patch(t.Context(), p, merge(`{"metadata": {"finalizers": null}}`)))
	assert.True(t, apierrors.IsNotFound(s.Get(t.Context(), name, p)))
}
