package azure_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	fast = 2000
	// frozen is a speed at which no operation ends during a test.
	frozen = 0.001
)

var owner = azure.Owner{Installation: "test", Kind: "AzureCluster", Namespace: "default", Name: "demo"}

type backendFunc func(context.Context, azure.Request) (azure.Response, error)

func (f backendFunc) Send(ctx context.Context, r azure.Request) (azure.Response, error) {
	return f(ctx, r)
}

// newClient returns the client of a driver that has just started.
func newClient(backend azure.Backend, o azure.Owner, at model.Placement) *azure.Client {
	driver := azure.NewDriver(func(string) azure.Backend { return backend }, time.Hour)
	return driver.Client(o, at, func(context.Context, azure.Write) {})
}

// world is a simulated subscription with one resource group of ours.
type world struct {
	*testing.T
	sim     *azuresim.Simulator
	at      model.Placement
	backend azure.Backend
	// c is the client under test, and other that of someone else.
	c, other  *azure.Client
	vnet, nsg model.ID
}

func newWorld(t *testing.T, speed float64) *world {
	t.Helper()
	t.Parallel()
	sim, err := azuresim.Start(azuresim.Config{Dir: t.TempDir(), Speed: speed})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Close()) })
	w := &world{T: t, sim: sim, at: model.Placement{Cluster: "demo", SubscriptionID: sim.SubscriptionID(), ResourceGroup: "rg", Location: "westeurope"}}
	w.vnet, w.nsg = w.at.ID(model.VirtualNetworks, "vnet"), w.at.ID(model.SecurityGroups, "nsg")
	w.backend = w.connect(sim.Operator())
	w.restart()
	otherOwner, there := owner, w.at
	otherOwner.Name, there.Cluster = "another", "another"
	w.other = newClient(w.connect(sim.AddPrincipal("other", sim.SubscriptionID())), otherOwner, there)
	w.settle(own(w, w.c, w.at.Group(), nil, armresources.ResourceGroup{}))
	return w
}

func cloudAt(url string, transport http.RoundTripper) azure.Cloud {
	return azure.Cloud{CustomAuthority: true, Transport: transport, Configuration: cloud.Configuration{
		ActiveDirectoryAuthorityHost: url,
		Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: url, Audience: url}},
	}}
}

func (w *world) connect(p azuresim.Principal) azure.Backend {
	backend, err := cloudAt(w.sim.URL(), w.sim.HTTPClient().Transport).
		Connect(azure.Credential{TenantID: w.sim.TenantID(), ClientID: p.ClientID, Secret: p.ClientSecret})
	require.NoError(w, err)
	return backend
}

func (w *world) restart() { w.c = newClient(w.backend, owner, w.at) }

// sent counts the operator's requests of one method.
func (w *world) sent(method string) (n int) {
	for _, r := range w.sim.Requests() {
		if r.Principal == "operator" && r.Method == method {
			n++
		}
	}
	return n
}

func (w *world) settle(step func() error) {
	w.Helper()
	require.NoError(w, finish(w.T, step))
}

// finish repeats a step while it is pending, as a controller would.
func finish(t *testing.T, step func() error) (err error) {
	t.Helper()
	require.Eventually(t, func() bool {
		err = step()
		return stateOf(err) != chain.StatePending
	}, 30*time.Second, 10*time.Millisecond)
	return err
}

func stateOf(err error) chain.State { return chain.OutcomeOf(err).State }

func errOf[V any](_ V, err error) error { return err }

func own[A any](w *world, c *azure.Client, id model.ID, tags model.Tags, want A) func() error {
	return func() error { return errOf(azure.Own(w.Context(), c, model.Ref{ID: id}, tags, azure.With(want))) }
}

func ensure[A any](t testing.TB, c *azure.Client, id model.ID, want A) func() error {
	return func() error { return errOf(azure.Ensure(t.Context(), c, id, azure.With(want))) }
}

func live[A any](w *world, id model.ID) *A {
	w.Helper()
	a, err := azure.Get[A](w.Context(), w.other, id)
	require.NoError(w, err)
	return a
}

func parse[A any](text string) (a A) {
	if err := json.Unmarshal([]byte(text), &a); err != nil {
		panic(err)
	}
	return a
}

func vnet() armnetwork.VirtualNetwork {
	return parse[armnetwork.VirtualNetwork](`{"properties":{"addressSpace":{"addressPrefixes":["10.0.0.0/16"]}}}`)
}

func subnet(n int) armnetwork.Subnet {
	return parse[armnetwork.Subnet](fmt.Sprintf(`{"properties":{"addressPrefix":"10.0.%d.0/24"}}`, n))
}

func nsg(rule string, priority int) armnetwork.SecurityGroup {
	return parse[armnetwork.SecurityGroup](fmt.Sprintf(`{"properties":{"securityRules":[{"name":%q,"properties":{
		"priority":%d,"access":"Allow","direction":"Inbound","protocol":"Tcp","sourcePortRange":"*",
		"destinationPortRange":"443","sourceAddressPrefix":"*","destinationAddressPrefix":"*"}}]}}`, rule, priority))
}
