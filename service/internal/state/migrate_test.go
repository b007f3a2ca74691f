package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// The JSON in this file is as format 1 stored it. Users have it, so it must not be changed to suit the code.
const (
	placementText = `{"object":"shop/workers","cluster":"demo","infrastructure":"demo","subscriptionID":"s","resourceGroup":"demo",` +
		`"location":"westeurope","vnet":"/subscriptions/s/vnet","fixed":{"spec.template.subnetName":"workers"}}`
	subnet = "/subscriptions/s/vnet/subnets/workers"
)

var (
	noon      = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	placement = model.Placement{
		Object: "shop/workers", Cluster: "demo", Infrastructure: "demo", SubscriptionID: "s", ResourceGroup: "demo",
		Location: "westeurope", VNet: "/subscriptions/s/vnet", Fixed: map[string]string{"spec.template.subnetName": "workers"},
	}
)

func poolWith(annotation, value string) *expv1.AzureMachinePool {
	return &expv1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "workers", Annotations: map[string]string{
		"azure-operator.dev/placement": placementText, "azure-operator.dev/" + annotation: value,
	}}}
}

func TestTheAnnotationsOfFormat1BecomeTheRecord(t *testing.T) {
	for name, tc := range map[string]struct {
		annotation, stored string
		want               Record
	}{
		"claims":                          {"claims", `["` + subnet + `"]`, Record{OwnedIDs: []model.ID{subnet}}},
		"a claim that is no ID is left":   {"claims", `["workers","` + subnet + `"]`, Record{OwnedIDs: []model.ID{subnet}}},
		"damaged claims own nothing":      {"claims", `["` + subnet + `",7]`, Record{}},
		"a damaged operation is left out": {"operation", `{"verb":"create","id":7}`, Record{}},
		"an operation": {
			"operation", `{"verb":"create","id":"/subscriptions/s/db","intent":"ab","status":"/operations/1"}`,
			Record{Operation: azure.Operation{Verb: "create", ID: "/subscriptions/s/db", Digest: "ab", Status: "/operations/1"}},
		},
		"an autoscaled Uniform pool": {
			"pool", `{"size":3,"repairs":{"count":2,"last":"2026-03-02T12:00:00Z"},"model":"v1-new","added":4,"surplus":1}`,
			Record{NodeGroup: NodeGroup{Size: 3, Repairs: Repairs{Count: 2, Last: noon}, Model: "v1-new", Added: 4, Surplus: 1}},
		},
		"a Flexible pool": {
			"pool", `{"machines":{"0a":{}},"vmos":[{"pool":"workers","name":"workers-vmo-fd3","id":"/subscriptions/s/workers-vmo-fd3"}],"serial":37}`,
			Record{NodeGroup: NodeGroup{VMOs: []model.ID{"/subscriptions/s/workers-vmo-fd3"}, Serial: 37, Pending: map[string]Machine{"0a": {}}}},
		},
		"the machines of a pool in a rollout": {
			"pool", `{"machines":{"0a":{"hash":"v1-old","leaving":{"cause":"Outdated","since":"2026-03-02T12:00:00Z","final":true}},` +
				`"0b":{"hash":"v1-new","unready":"2026-03-02T12:00:00Z"}}}`,
			Record{NodeGroup: NodeGroup{Pending: map[string]Machine{
				"0a": {Hash: "v1-old", Deletion: Deletion{Cause: model.Outdated, Since: noon, Final: true}},
				"0b": {Hash: "v1-new", UnreadySince: noon},
			}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pool := poolWith(tc.annotation, tc.stored)
			stored, err := Read(t.Context(), fake.NewFakeClient(), pool)
			require.NoError(t, err)
			tc.want.Placement = &placement
			assert.Equal(t, tc.want, stored.Value())

			stored.Value().Mirror(pool)
			assert.Equal(t, map[string]string{model.PlacementAnnotation: placementText, Annotation: "workers-azuremachinepool-state"}, pool.Annotations)
		})
	}
}

func TestADamagedPoolAnnotationStallsAllButDeletion(t *testing.T) {
	for name, text := range map[string]string{
		"not JSON":                  `{`,
		"a negative size":           `{"size":-1}`,
		"a deletion without a time": `{"machines":{"0a":{"leaving":{"cause":"Outdated"}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			pool := poolWith("pool", text)
			pool.Annotations["azure-operator.dev/claims"] = `["` + subnet + `"]`
			_, err := Read(t.Context(), fake.NewFakeClient(), pool)
			assert.Equal(t, reason.InvalidSpec, reason.Of(err))
			assert.ErrorContains(t, err, "azure-operator.dev/pool")

			pool.DeletionTimestamp = new(metav1.NewTime(noon))
			stored, err := Read(t.Context(), fake.NewFakeClient(), pool)
			require.NoError(t, err)
			assert.Equal(t, Record{Placement: &placement, OwnedIDs: []model.ID{subnet}}, stored.Value())
		})
	}
}

func TestTheSecretOutranksAnnotationsThatWereAppliedAgain(t *testing.T) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "workers-azuremachinepool-state"},
		Data:       map[string][]byte{"state.json": []byte(`{"version":2,"nodeGroup":{"size":5}}`)},
	}
	stored, err := Read(t.Context(), fake.NewFakeClient(secret), poolWith("pool", `{"size":3}`))
	require.NoError(t, err)
	assert.Equal(t, 5, stored.Value().NodeGroup.Size)
}

func TestTheClaimsSecretOfFormat1IsThePredecessor(t *testing.T) {
	for name, tc := range map[string]struct {
		secret, placement string
		want              *Predecessor
	}{
		"of an object of this name and kind": {"workers-azuremachinepool-claims", placementText, &Predecessor{Placement: placement, OwnedIDs: []model.ID{subnet}}},
		"not of another kind":                {"workers-azurecluster-claims", placementText, nil},
		"not if it was copied":               {"workers-azuremachinepool-claims", `{"object":"other/workers"}`, nil},
		"not if it is a user's Secret":       {"workers-azuremachinepool-claims", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			kube := fake.NewFakeClient(&corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: tc.secret},
				Data:       map[string][]byte{"placement": []byte(tc.placement), "claims": []byte(`["` + subnet + `"]`)},
			})
			secret, predecessor, err := ReadPredecessor(t.Context(), kube, poolWith("pool", "{}"))
			require.NoError(t, err)
			assert.Equal(t, tc.want, predecessor)
			assert.Equal(t, tc.want != nil, secret != nil, "the caller deletes the Secret that it is given")
		})
	}
}
