package azure_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armdeployments"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// transport answers requests in memory, and dials nothing.
type transport func(*http.Request) string

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Request: r, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(f(r)))}, nil
}

func TestAManagedIdentitysTokenGoesOnlyToTheEndpoint(t *testing.T) {
	// Even the token's address is a loopback one.
	t.Setenv("IDENTITY_ENDPOINT", "http://127.0.0.1:1/token")
	t.Setenv("IDENTITY_HEADER", "header")
	var next, identity string
	var authorized []string
	backend, err := cloudAt("https://localhost", transport(func(r *http.Request) string {
		if r.URL.Path == "/token" {
			identity = r.URL.Query().Get("client_id")
			return fmt.Sprintf(`{"access_token":"token","expires_on":"%d"}`, time.Now().Add(time.Hour).Unix())
		}
		authorized = append(authorized, r.Header.Get("Authorization"))
		if r.URL.Path == "/next" {
			return `{}`
		}
		return `{"nextLink":"` + next + `"}`
	})).Connect(azure.Credential{ManagedIdentity: true, ClientID: "mine"})
	require.NoError(t, err)
	list := func() error {
		authorized = nil
		return errOf(azure.List[azure.Resource](t.Context(), newClient(backend, owner, somewhere), parent.Children("subnets")))
	}

	next = "https://LOCALHOST:443/next"
	require.NoError(t, list())
	assert.Equal(t, "mine", identity)
	assert.Equal(t, []string{"Bearer token", "Bearer token"}, authorized)

	for _, next = range []string{"https://127.0.0.2/next", "https://localhost:8443/next", "http://localhost/next"} {
		assert.ErrorContains(t, list(), "not following a link", next)
		assert.Len(t, authorized, 1, next)
	}
}

func TestWrongCredentialsAreAStableStallWithoutTheSecret(t *testing.T) {
	w := newWorld(t, fast)
	p := w.sim.Operator()
	p.ClientSecret = "hunter2"
	step := own(w, newClient(w.connect(p), owner, w.at), w.vnet, nil, vnet())
	first := chain.OutcomeOf(step())
	assert.Equal(t, chain.StateStalled, first.State)
	assert.Contains(t, first.Message, "AADSTS7000215")
	assert.NotContains(t, fmt.Sprintf("%#v", first), "hunter2")
	assert.Equal(t, first, chain.OutcomeOf(step()))
}

func TestAnUnusableBackendSeesNothingThatOthersRead(t *testing.T) {
	w := newWorld(t, fast)
	denied := errors.New("denied")
	backends := map[string]azure.Backend{"default": w.backend, "tenant": azure.Unusable{Reason: denied}}
	driver := azure.NewDriver(func(namespace string) azure.Backend { return backends[namespace] }, time.Hour)
	for _, namespace := range []string{"default", "tenant"} {
		c := driver.Client(azure.Owner{Namespace: namespace}, w.at, nil)
		for _, err := range []error{ensure(t, c, w.at.Group(), armresources.ResourceGroup{})(), errOf(c.Region(t.Context()))} {
			assert.Equal(t, namespace == "tenant", errors.Is(err, denied), namespace)
		}
	}
}

func TestAPIVersionsAreThoseOfTheSDKsModels(t *testing.T) {
	checked := 0
	options := &arm.ClientOptions{ClientOptions: cloudOptions(func(r *http.Request) string {
		checked++
		assert.Equal(t, r.URL.Query().Get("api-version"), azure.APIVersion(model.ID(r.URL.Path).Type()), r.URL.Path)
		return `{}`
	})}
	ctx, token := t.Context(), &azfake.TokenCredential{}
	compute := must(armcompute.NewClientFactory("s", token, options))
	network := must(armnetwork.NewClientFactory("s", token, options))
	calls := []error{
		errOf(compute.NewDisksClient().Get(ctx, "g", "n", nil)),
		errOf(compute.NewSnapshotsClient().Get(ctx, "g", "n", nil)),
		errOf(compute.NewVirtualMachinesClient().Get(ctx, "g", "n", nil)),
		errOf(compute.NewVirtualMachineScaleSetsClient().Get(ctx, "g", "n", nil)),
		errOf(compute.NewVirtualMachineScaleSetVMsClient().Get(ctx, "g", "n", "0", nil)),
		errOf(compute.NewResourceSKUsClient().NewListPager(nil).NextPage(ctx)),
		errOf(network.NewVirtualNetworksClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewSecurityGroupsClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewRouteTablesClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewNatGatewaysClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewPublicIPAddressesClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewLoadBalancersClient().Get(ctx, "g", "n", nil)),
		errOf(network.NewInterfacesClient().Get(ctx, "g", "n", nil)),
		errOf(must(armprivatedns.NewPrivateZonesClient("s", token, options)).Get(ctx, "g", "n", nil)),
		errOf(must(armmysqlflexibleservers.NewFirewallRulesClient("s", token, options)).Get(ctx, "g", "n", "r", nil)),
		errOf(must(armmsi.NewUserAssignedIdentitiesClient("s", token, options)).Get(ctx, "g", "n", nil)),
		errOf(must(armauthorization.NewRoleAssignmentsClient("s", token, options)).Get(ctx, "subscriptions/s", "n", nil)),
		errOf(must(armresources.NewResourceGroupsClient("s", token, options)).Get(ctx, "g", nil)),
		errOf(must(armdeployments.NewDeploymentsClient("s", token, options)).Get(ctx, "g", "n", nil)),
	}
	require.NoError(t, errors.Join(calls...))
	assert.Equal(t, len(calls), checked)
}

func cloudOptions(f transport) policy.ClientOptions {
	return policy.ClientOptions{Cloud: cloudAt("https://localhost", f).Configuration, Transport: &http.Client{Transport: f}}
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}
