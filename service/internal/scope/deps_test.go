package scope_test

import (
	"bytes"
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// newDeps returns dependencies on a management cluster with one object, and their log.
func newDeps(t *testing.T) (*scope.Deps, *corev1.Secret, *bytes.Buffer) {
	t.Helper()
	var out bytes.Buffer
	log, err := logging.New(&out, "info")
	require.NoError(t, err)
	obj := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "one"}}
	c := fake.NewClientBuilder().Build()
	require.NoError(t, c.Create(t.Context(), obj))
	return &scope.Deps{Client: c, Live: c, Log: log}, obj, &out
}

func stored(t *testing.T, d *scope.Deps, obj *corev1.Secret) *corev1.Secret {
	t.Helper()
	fresh := &corev1.Secret{}
	require.NoError(t, d.Live.Get(t.Context(), client.ObjectKeyFromObject(obj), fresh))
	return fresh
}

func TestEditWritesOnlyADifferenceAndLogsNoValue(t *testing.T) {
	d, obj, log := newDeps(t)
	for range 2 {
		require.NoError(t, d.Edit(t.Context(), obj, func() { model.Annotate(obj, "key", "hunter2") }))
		assert.Equal(t, "2", stored(t, d, obj).ResourceVersion)
	}
	assert.Contains(t, log.String(), "metadata.annotations.key")
	assert.NotContains(t, log.String(), "hunter2")
}

func TestAConflictLeavesTheObjectFreshForTheRetry(t *testing.T) {
	d, obj, _ := newDeps(t)
	theirs := obj.DeepCopy()
	theirs.Finalizers = []string{"example.com/theirs"}
	require.NoError(t, d.Client.Update(t.Context(), theirs))

	add := func() { obj.Finalizers = append(obj.Finalizers, model.Finalizer) }
	err := d.Edit(t.Context(), obj, add)
	require.True(t, apierrors.IsConflict(err))
	assert.Equal(t, chain.StateFailed, chain.OutcomeOf(err).State)
	require.NoError(t, d.Edit(t.Context(), obj, add))
	assert.Equal(t, []string{"example.com/theirs", model.Finalizer}, stored(t, d, obj).Finalizers)
}

func TestANewSpecStopsThePassWithTheChangeUndone(t *testing.T) {
	d, obj, _ := newDeps(t)
	theirs := obj.DeepCopy()
	theirs.Generation++
	require.NoError(t, d.Client.Update(t.Context(), theirs))

	err := d.Edit(t.Context(), obj, func() { model.Annotate(obj, "key", "value") })
	assert.Equal(t, chain.StateStopped, chain.OutcomeOf(err).State)
	assert.Empty(t, obj.Annotations)
}

// deleter is an Azure in which everything is gone but what is named "stuck".
type deleter struct{}

func (deleter) Send(_ context.Context, r azure.Request) (azure.Response, error) {
	if r.ID.Name() == "stuck" {
		return azure.Response{Status: http.StatusOK, Body: []byte(`{"properties":{"provisioningState":"Deleting"}}`)}, nil
	}
	return azure.Response{Status: http.StatusNotFound, Body: []byte(`{"error":{"code":"NotFound"}}`)}, nil
}

func TestAnIDIsOwnedUntilItsResourceIsGone(t *testing.T) {
	d, obj, _ := newDeps(t)
	at := model.Placement{Object: "default/one", SubscriptionID: "s", ResourceGroup: "rg"}
	driver := azure.NewDriver(func(string) azure.Backend { return deleter{} }, time.Hour)
	p := &scope.Base{Object: obj, Azure: driver.Client(azure.Owner{}, at, nil)}
	require.NoError(t, d.Save(t.Context(), p, func(r *state.Record) { r.Placement = &at }))
	owned := d.OwnedIDs(p)
	vnet := at.ID(model.VirtualNetworks, "vnet")
	gone, stuck, kept := vnet.Child("subnets", "gone"), vnet.Child("subnets", "stuck"), vnet.Child("subnets", "kept")

	require.NoError(t, owned.Add(t.Context(), gone, stuck, kept))
	require.NoError(t, owned.Add(t.Context(), vnet.Child("subnets", "KEPT")))
	assert.Len(t, owned.All(), 3, "another case is the same ID")

	err := owned.Delete(t.Context(), func(id model.ID) bool { return id != kept })
	assert.Equal(t, chain.StatePending, chain.OutcomeOf(err).State)
	left, err := state.OwnedIDsOf(t.Context(), d.Live, obj)
	require.NoError(t, err)
	assert.ElementsMatch(t, []model.ID{stuck, kept}, left)
}
