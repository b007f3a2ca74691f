package controller_test

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/giantswarm/micrologger"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/controller"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// No manager runs here: the management cluster is a copy in memory, and Azure is behind an overlay.
func TestAChainRunsDry(t *testing.T) {
	sim, err := azuresim.Start(azuresim.Config{Dir: t.TempDir(), Speed: 100})
	require.NoError(t, err)
	defer sim.Close()
	live, err := azure.Cloud{
		Configuration: cloud.Configuration{
			ActiveDirectoryAuthorityHost: sim.URL(),
			Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: sim.URL(), Audience: sim.URL()}},
		},
		CustomAuthority: true, Transport: sim.HTTPClient().Transport,
	}.Connect(azure.Credential{TenantID: sim.TenantID(), ClientID: sim.Operator().ClientID, Secret: sim.Operator().ClientSecret})
	require.NoError(t, err)
	dry := overlay.New(overlay.Config{Host: func(azure.Owner) string { return "" }})

	meta := metav1.ObjectMeta{Namespace: "shop", Name: "demo", UID: "cluster"}
	cluster := &clusterv1.Cluster{ObjectMeta: meta, Spec: clusterv1.ClusterSpec{
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "AzureCluster", Name: "demo"},
	}}
	meta.UID, meta.OwnerReferences = "infra", []metav1.OwnerReference{*metav1.NewControllerRef(cluster, clusterv1.GroupVersion.WithKind("Cluster"))}
	infra := &infrav1.AzureCluster{ObjectMeta: meta}
	infra.Spec.Location, infra.Spec.ControlPlaneEnabled = "westeurope", true
	stored := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(cluster, infra).Build()
	for n := range 100 { // So many that the allocator lists only their metadata.
		require.NoError(t, stored.Create(t.Context(), &v1alpha1.AddressRange{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("taken-", n), UID: uuid.NewUUID()},
			Spec:       v1alpha1.AddressRangeSpec{Scope: "global", CIDR: fmt.Sprintf("10.0.%d.0/24", n)},
		}))
	}
	management := memory.New(stored, stored.Scheme(), stored.RESTMapper())
	require.NoError(t, controller.AddIndexes(t.Context(), management))

	logger, err := micrologger.New(micrologger.Config{IOWriter: io.Discard})
	require.NoError(t, err)
	kinds := controller.New(&scope.Deps{
		Client: management, Live: management, Clock: clock.RealClock{}, Log: logger, Events: &events.FakeRecorder{},
		Azure: azure.NewDriver(func(string) azure.Backend { return dry.On(live) }, time.Minute),
		Settings: model.Settings{
			Installation: "dry", SubscriptionID: sim.SubscriptionID(),
			IPAM: model.IPAM{CIDR: netip.MustParsePrefix("10.0.0.0/8"), VNetPrefix: 20, SubnetPrefix: 24},
		},
	}, time.Minute).Kinds()
	azureClusters := kinds[slices.IndexFunc(kinds, func(k controller.Kind) bool { return scope.Kind(k.Object) == model.KindAzureCluster })].Reconciler
	for range 3 {
		_, err := azureClusters.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(infra)})
		require.NoError(t, err)
	}

	var planned []string
	for _, change := range dry.Changes() {
		planned = append(planned, change.ID.Describe())
	}
	assert.Subset(t, planned, []string{
		"resourceGroups/demo", "virtualNetworks/demo-vnet", "natGateways/demo-node-natgw",
		"virtualNetworks/demo-vnet/subnets/demo-controlplane-subnet", "publicIPAddresses/pip-demo-apiserver",
	})
	require.NoError(t, management.Get(t.Context(), client.ObjectKeyFromObject(infra), infra))
	assert.Equal(t, []string{"10.0.112.0/20"}, infra.Spec.NetworkSpec.Vnet.CIDRBlocks)
	require.NotEmpty(t, sim.Requests())
	for _, r := range sim.Requests() {
		assert.Equal(t, http.MethodGet, r.Method, r.Path)
	}
	assert.Empty(t, sim.Resources(sim.SubscriptionID()))
}
