package scope_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

const (
	placement = `{"object":"shop/demo","cluster":"demo","infrastructure":"demo","subscriptionID":"s","resourceGroup":"demo","location":"westeurope","vnet":"/subscriptions/s/vnet"}`
	subnet    = "/subscriptions/s/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/demo-vnet/subnets/a"
)

// management is a management cluster with one AzureCluster, as format 1 stored it.
type management struct {
	*testing.T
	deps  *scope.Deps
	clock *clocktesting.FakePassiveClock
	obj   *infrav1.AzureCluster
}

func newManagement(t *testing.T) *management {
	log, err := logging.New(io.Discard, "info")
	require.NoError(t, err)
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).Build()
	m := &management{T: t, clock: clocktesting.NewFakePassiveClock(time.Now())}
	m.deps = &scope.Deps{Client: kube, Live: kube, Log: log, Clock: m.clock}
	m.recreate("first", map[string]string{model.PlacementAnnotation: placement, model.Prefix + "claims": `["` + subnet + `"]`, "note": "mine"})
	return m
}

func (m *management) recreate(uid types.UID, annotations map[string]string) {
	if m.obj != nil {
		require.NoError(m, m.deps.Client.Delete(m.Context(), m.obj))
	}
	m.obj = &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "demo", UID: uid, Annotations: annotations, CreationTimestamp: metav1.NewTime(m.clock.Now()),
	}}
	require.NoError(m, m.deps.Client.Create(m.Context(), m.obj))
}

// begin loads and syncs the record, as a reconcile does.
func (m *management) begin() (*scope.Base, error) {
	p := &scope.Base{Object: m.obj}
	if err := m.deps.Load(m.Context(), p); err != nil {
		return p, err
	}
	return p, m.deps.Sync(m.Context(), p)
}

func (m *management) mustBegin() *scope.Base {
	p, err := m.begin()
	require.NoError(m, err)
	return p
}

func (m *management) secret() *corev1.Secret {
	var secret corev1.Secret
	if err := m.deps.Live.Get(m.Context(), client.ObjectKey{Namespace: "shop", Name: "demo-azurecluster-state"}, &secret); err != nil {
		require.True(m, apierrors.IsNotFound(err), err)
		return nil
	}
	return &secret
}

func (m *management) editSecret(from, to string) {
	secret := m.secret()
	require.Contains(m, string(secret.Data[state.Key]), from)
	secret.Data[state.Key] = bytes.Replace(secret.Data[state.Key], []byte(from), []byte(to), 1)
	require.NoError(m, m.deps.Client.Update(m.Context(), secret))
}

func TestAnnotationsOfFormat1MoveToTheSecretOnce(t *testing.T) {
	m := newManagement(t)
	assert.Equal(t, []model.ID{subnet}, m.mustBegin().Record().OwnedIDs)
	assert.Equal(t, map[string]string{model.PlacementAnnotation: placement, state.Annotation: "demo-azurecluster-state", "note": "mine"}, m.obj.Annotations)

	secret, version := m.secret(), m.obj.ResourceVersion
	assert.Equal(t, []model.ID{subnet}, m.mustBegin().Record().OwnedIDs)
	assert.Equal(t, secret, m.secret())
	assert.Equal(t, version, m.obj.ResourceVersion)
}

func TestTheRecordSurvivesKubectlReplace(t *testing.T) {
	m := newManagement(t)
	m.mustBegin()
	m.obj.Annotations = nil
	require.NoError(t, m.deps.Client.Update(t.Context(), m.obj))

	assert.Equal(t, []model.ID{subnet}, m.mustBegin().Record().OwnedIDs)
	assert.JSONEq(t, placement, m.obj.Annotations[model.PlacementAnnotation])
}

func TestFieldsOfALaterReleaseAreKept(t *testing.T) {
	m := newManagement(t)
	m.mustBegin()
	m.editSecret(`"placement":{`, `"backups":{"keep":7},"placement":{"zone":"edge",`)

	require.NoError(t, m.deps.Save(t.Context(), m.mustBegin(), func(r *state.Record) { r.OwnedIDs, r.Placement.Location = nil, "eastus" }))
	text := string(m.secret().Data[state.Key])
	assert.Contains(t, text, `"backups":{"keep":7}`)
	assert.Contains(t, text, `"zone":"edge"`)
	assert.Contains(t, text, "eastus")
	assert.NotContains(t, text, subnet)
}

func TestARecordThatCannotBeTrustedStallsAndIsNotOverwritten(t *testing.T) {
	for name, edit := range map[string][2]string{
		"a later format": {`"version":2`, `"version":3`},
		"not JSON":       {`{`, `[`},
		"a wrong type":   {`"uid":"first"`, `"uid":1`},
		"not an ID":      {subnet, "subnet-a"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newManagement(t)
			m.mustBegin()
			m.editSecret(edit[0], edit[1])
			secret := m.secret()

			_, err := m.begin()
			assert.Equal(t, reason.StateUnreadable, reason.Of(err))
			assert.Equal(t, secret, m.secret())
		})
	}
}

func TestARestoredObjectWaitsForItsSecret(t *testing.T) {
	m := newManagement(t)
	backup := m.mustBegin()
	secret := m.secret()
	require.NoError(t, m.deps.Forget(t.Context(), backup, false))
	m.recreate("restored", m.obj.Annotations)

	_, err := m.begin()
	require.Equal(t, reason.WaitingForRestore, reason.Of(err))

	secret.ResourceVersion = ""
	require.NoError(t, m.deps.Client.Create(t.Context(), secret))
	record := m.mustBegin().Record()
	assert.Equal(t, []model.ID{subnet}, record.OwnedIDs)
	assert.EqualValues(t, "restored", record.UID)
}

func TestARestoredObjectThatTheGarbageCollectorDeletedGetsNoNewSecret(t *testing.T) {
	m := newManagement(t)
	require.NoError(t, m.deps.Forget(t.Context(), m.mustBegin(), false))
	m.recreate("restored", m.obj.Annotations)
	m.obj.DeletionTimestamp = new(metav1.Now())

	m.mustBegin()
	assert.Nil(t, m.secret())
}

func TestALostSecretIsRebuiltFromTheMirrors(t *testing.T) {
	m := newManagement(t)
	require.NoError(t, m.deps.Forget(t.Context(), m.mustBegin(), false))
	m.clock.SetTime(m.clock.Now().Add(time.Hour))

	assert.Equal(t, "westeurope", m.mustBegin().Record().Placement.Location)
	assert.NotNil(t, m.secret())
}

func TestANewObjectGetsOnlyTheOwnedIDsOfOneThatWasOrphaned(t *testing.T) {
	m := newManagement(t)
	require.NoError(t, m.deps.Forget(t.Context(), m.mustBegin(), true))
	assert.Empty(t, m.secret().Finalizers)
	m.recreate("second", nil)

	record := m.mustBegin().Record()
	assert.Nil(t, record.Placement)
	assert.Empty(t, record.OwnedIDs)
	assert.Equal(t, []model.ID{subnet}, record.Predecessor.OwnedIDs)
}

func TestAManifestCopiedFromAnotherObjectHasNoRecord(t *testing.T) {
	m := newManagement(t)
	m.obj.Name = "copy"
	assert.Zero(t, m.mustBegin().Record())
}

func TestASaveFromAStaleRecordIsRefused(t *testing.T) {
	m := newManagement(t)
	stale := m.mustBegin()
	require.NoError(t, m.deps.Save(t.Context(), m.mustBegin(), func(r *state.Record) { r.Applied = "newer" }))

	err := m.deps.Save(t.Context(), stale, func(r *state.Record) { r.Applied = "older" })
	assert.Equal(t, reason.Changed, reason.Of(err))
	assert.Equal(t, "newer", m.mustBegin().Record().Applied)
}

func TestNothingBecomesOwnedForASpecThatHasChanged(t *testing.T) {
	m := newManagement(t)
	stale := m.mustBegin()
	m.obj = m.obj.DeepCopy()
	m.obj.Generation++
	require.NoError(t, m.deps.Client.Update(t.Context(), m.obj))

	err := m.deps.OwnedIDs(stale).Add(t.Context(), subnet+"2")
	assert.Equal(t, reason.Changed, reason.Of(err))
	assert.True(t, apierrors.IsConflict(chain.OutcomeOf(err).Cause))
	assert.Equal(t, []model.ID{subnet}, m.mustBegin().Record().OwnedIDs)

	require.NoError(t, m.deps.OwnedIDs(m.mustBegin()).Add(t.Context(), subnet+"2"))
	assert.Equal(t, []model.ID{subnet, subnet + "2"}, m.mustBegin().Record().OwnedIDs)
}
