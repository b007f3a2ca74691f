package plan

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/giantswarm/micrologger"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/controller"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/plan/standin"
	"github.com/azure-operator/azure-operator/service/internal/plan/store"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// fleet is what a plan reads. The overlays of one plan can be that of the next, which gives clusters that exist without a daemon.
type fleet struct {
	management   client.Client
	azure        azure.Backend
	workloads    workload.Clusters
	subscription string
}

func emptyFleet(t testing.TB) fleet {
	sim, err := azuresim.Start(azuresim.Config{Dir: t.TempDir(), Speed: 1000, PageSize: 1000})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	backend, err := azure.Cloud{
		Configuration: cloud.Configuration{
			ActiveDirectoryAuthorityHost: sim.URL(),
			Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: sim.URL(), Audience: sim.URL()}},
		},
		CustomAuthority: true, Transport: sim.HTTPClient().Transport,
	}.Connect(azure.Credential{TenantID: sim.TenantID(), ClientID: sim.Operator().ClientID, Secret: sim.Operator().ClientSecret})
	require.NoError(t, err)
	scheme := apis.NewScheme()
	return fleet{management: store.New(scheme, testrestmapper.TestOnlyStaticRESTMapper(scheme)), azure: backend, subscription: sim.SubscriptionID()}
}

// planned is a plan, what it took, and the fleet as it would leave it.
type planned struct {
	*Plan
	reconciles int
	after      fleet
}

func (f fleet) plan(t testing.TB, request Request) (result planned) {
	management := memory.New(f.management, f.management.Scheme(), f.management.RESTMapper())
	require.NoError(t, controller.AddIndexes(t.Context(), management))
	logger, err := micrologger.New(micrologger.Config{IOWriter: io.Discard})
	require.NoError(t, err)
	deps := &scope.Deps{
		Client: management, Live: management, Workload: f.workloads, Clock: clock.RealClock{}, Log: logger, NewAuthority: authority.Generate,
		Azure: azure.NewDriver(func(string) azure.Backend { return f.azure }, time.Minute),
		Settings: model.Settings{
			Installation: "test", SubscriptionID: f.subscription,
			IPAM: model.IPAM{CIDR: netip.MustParsePrefix("10.0.0.0/8"), VNetPrefix: 20, SubnetPrefix: 24},
		},
	}
	p, controllers := New(deps, management, standin.New(f.management, deps.Settings)), controller.New(deps, time.Minute)
	operator := Operator{Before: controllers.Intended, After: controllers.Intended}
	for _, kind := range controllers.Kinds() {
		operator.Controllers = append(operator.Controllers, Controller{kind.Object, reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			result.reconciles++
			return kind.Reconciler.Reconcile(ctx, req)
		})})
	}
	result.Plan, err = p.Plan(t.Context(), request, operator)
	require.NoError(t, err)
	require.Empty(t, result.Waits)
	result.after = fleet{management, p.azure.On(f.azure), deps.Workload, f.subscription}
	return result
}

// examples asks for copies of the manual's cluster, all in one namespace and subscription. edits are pairs of old and new text.
func examples(t testing.TB, clusters int, edits ...string) Request {
	example, err := os.ReadFile("../../../docs/examples/cluster.yaml")
	require.NoError(t, err)
	request := Request{Namespace: "fleet"}
	for i := range clusters {
		edited := strings.NewReplacer(append(edits, "demo", fmt.Sprintf("c%04d", i))...).Replace(string(example))
		for document := range strings.SplitSeq(edited, "---\n") {
			obj := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(document), obj))
			request.Manifests = append(request.Manifests, Manifest{Unstructured: obj})
		}
	}
	return request
}
