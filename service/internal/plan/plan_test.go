package plan

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestOnlyReadsAndSignInsPassTheTransport(t *testing.T) {
	transport := ReadOnly(nothingThere{})
	for request, passes := range map[[2]string]bool{
		{http.MethodGet, "/api/v1/nodes"}:                                      true,
		{http.MethodPost, "/tenant/oauth2/v2.0/token"}:                         true,
		{http.MethodPost, "/api/v1/namespaces/oauth2/serviceaccounts/a/token"}: false,
		{http.MethodPost, "/subscriptions/s/virtualMachines/vm/runCommand"}:    false,
		{http.MethodPut, "/tenant/oauth2/v2.0/token"}:                          false,
		{http.MethodPatch, "/api/v1/nodes/a"}:                                  false,
		{http.MethodDelete, "/subscriptions/s/resourceGroups/demo"}:            false,
	} {
		_, err := transport.RoundTrip(httptest.NewRequest(request[0], request[1], nil))
		assert.Equal(t, passes, err == nil, request)
	}
}

func TestAPlanReachesWhatItsObjectsCanChangeAndNoFurther(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }
	objects := []client.Object{
		&azurev1.MySQLServer{ObjectMeta: named("db")},
		&azurev1.MySQLFirewallRule{ObjectMeta: named("egress"), Spec: azurev1.MySQLFirewallRuleSpec{Server: "DB", ClusterName: "a"}},
	}
	for _, name := range []string{"a", "b"} {
		infra := &infrav1.AzureCluster{ObjectMeta: named(name)}
		infra.Spec.IdentityRef = &corev1.ObjectReference{Kind: "AzureClusterIdentity", Name: "shared"}
		objects = append(objects, infra, &infrav1.AzureMachine{ObjectMeta: named(name + "-master-0")}, &clusterv1.Cluster{
			ObjectMeta: named(name), Spec: clusterv1.ClusterSpec{InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "AzureCluster", Name: name}},
		})
	}
	for touched, want := range map[string][]string{
		"AzureCluster shop/a":              {"egress", "a", "a-master-0", "a"},
		"AzureMachine shop/b-master-0":     {"b", "b-master-0", "b"},
		"MySQLFirewallRule shop/egress":    {"egress"},
		"MySQLServer shop/db":              {"db", "egress"},
		"AzureClusterIdentity shop/shared": {"egress", "a", "a-master-0", "a", "b", "b-master-0", "b"},
	} {
		var all []relative
		for _, obj := range objects {
			key := memory.Key{GroupVersionKind: schema.GroupVersionKind{Kind: scope.Kind(obj)}, ObjectKey: client.ObjectKeyFromObject(obj)}
			all = append(all, relative{key, mentions(obj)})
		}
		var names []string
		for _, r := range spread(sets.New(touched), all, sets.New("Cluster", "AzureCluster", "AzureMachine")) {
			names = append(names, r.key.Name)
		}
		assert.Equal(t, want, names, touched)
	}
}

func TestEachQuotaNeedsTheSumOfThePoolsPeaks(t *testing.T) {
	s := site{demands: map[string]map[azure.Owner]*demand{}}
	move := func(pool string, created, spot bool, size azure.Size) {
		s.count(overlay.Move{Machine: overlay.Machine{Owner: azure.Owner{Name: pool}, Spot: spot}, Created: created}, size)
	}
	d4, e8 := azure.Size{Cores: 4, Family: "standardDSv5Family"}, azure.Size{Cores: 8, Family: "standardESv5Family"}
	for range 3 {
		move("rolled", true, false, d4)
		move("rolled", false, false, d4)
		move("resized", true, false, e8)
		move("resized", false, false, d4)
		move("shrunk", false, false, d4)
		move("spot", true, true, d4)
	}
	assert.Equal(t, 4, s.needed("standardDSv5Family"), "what another pool frees may come too late")
	assert.Equal(t, 24, s.needed("StandardESv5Family"))
	assert.Equal(t, 4+24-8, s.needed(azure.RegionalCores))
	assert.Equal(t, 12, s.needed(azure.SpotCores))
}
