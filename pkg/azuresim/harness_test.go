package azuresim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

const (
	group    = "rg"
	location = "westeurope"
	fast     = 2000
	// frozen is a speed at which no operation ends during a test.
	frozen = 0.001
)

// azure is a simulator with one resource group, and the SDK's clients for it.
type azure struct {
	*testing.T
	sim  *azuresim.Simulator
	host *host
	ctx  context.Context

	credential azcore.TokenCredential
	options    *arm.ClientOptions
	resources  *armresources.ClientFactory
	network    *armnetwork.ClientFactory
	compute    *armcompute.ClientFactory
}

func newAzure(t *testing.T) *azure {
	t.Helper()
	t.Parallel()
	h := &host{on: map[string]fabric.Machine{}}
	sim, err := azuresim.StartOn(azuresim.Config{Dir: t.TempDir(), Speed: fast}, h)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Close()) })
	a := &azure{T: t, sim: sim, host: h, ctx: t.Context(), options: &arm.ClientOptions{
		DisableRPRegistration: true,
		ClientOptions: policy.ClientOptions{
			Transport: sim.HTTPClient(),
			Retry:     policy.RetryOptions{MaxRetries: -1},
			Cloud: cloud.Configuration{
				ActiveDirectoryAuthorityHost: sim.URL(),
				Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: sim.URL(), Audience: sim.URL()}},
			},
		},
	}}
	a = a.as(sim.Operator())
	a.putGroup(group, location).must(a)
	return a
}

// as returns the clients of another principal.
func (a *azure) as(p azuresim.Principal) *azure {
	options := &azidentity.ClientSecretCredentialOptions{ClientOptions: a.options.ClientOptions, DisableInstanceDiscovery: true}
	return a.with(try(azidentity.NewClientSecretCredential(a.sim.TenantID(), p.ClientID, p.ClientSecret, options)).must(a))
}

func (a *azure) with(credential azcore.TokenCredential) *azure {
	b := *a
	b.credential = credential
	b.resources, b.network, b.compute = client(&b, armresources.NewClientFactory), client(&b, armnetwork.NewClientFactory), client(&b, armcompute.NewClientFactory)
	return &b
}

func client[C any](a *azure, build func(string, azcore.TokenCredential, *arm.ClientOptions) (C, error)) C {
	return try(build(a.sim.SubscriptionID(), a.credential, a.options)).must(a)
}

func (a *azure) groupID() string {
	return "/subscriptions/" + a.sim.SubscriptionID() + "/resourceGroups/" + group
}

// id returns the ID of a resource in the group, from a path such as Network/virtualNetworks/vnet.
func (a *azure) id(path string) *string { return new(a.groupID() + "/providers/Microsoft." + path) }

func (a *azure) putGroup(name, location string) result[armresources.ResourceGroupsClientCreateOrUpdateResponse] {
	return try(a.resources.NewResourceGroupsClient().CreateOrUpdate(a.ctx, name, armresources.ResourceGroup{Location: &location}, nil))
}

func (a *azure) deleteGroup() result[armresources.ResourceGroupsClientDeleteResponse] {
	return await(a.resources.NewResourceGroupsClient().BeginDelete(a.ctx, group, nil))
}

// raw sends a request as "someone else", without the SDK.
func (a *azure) raw(method, path, body string) (*http.Response, string) {
	return a.rawWith(a.sim.Token(), method, path, body)
}

func (a *azure) rawWith(token, method, path, body string) (*http.Response, string) {
	req := try(http.NewRequestWithContext(a.ctx, method, a.sim.URL()+path, strings.NewReader(body))).must(a)
	req.Header.Set("Authorization", "Bearer "+token)
	response := try(a.sim.HTTPClient().Do(req)).must(a)
	defer response.Body.Close()
	return response, string(try(io.ReadAll(response.Body)).must(a))
}

// sending returns the clients with one more header on each request.
func (a *azure) sending(name, value string) *azure {
	b := *a
	b.ctx = policy.WithHTTPHeader(a.ctx, http.Header{name: {value}})
	return &b
}

func (a *azure) eventually(condition func() bool) {
	a.Helper()
	require.Eventually(a, condition, 30*time.Second, 5*time.Millisecond)
}

// result is the outcome of a call of the SDK.
type result[T any] struct {
	value T
	err   error
}

func try[T any](value T, err error) result[T] { return result[T]{value, err} }

func await[T any](poller *runtime.Poller[T], err error) result[T] {
	if err != nil {
		return result[T]{err: err}
	}
	return try(poller.PollUntilDone(context.Background(), &runtime.PollUntilDoneOptions{Frequency: 5 * time.Millisecond}))
}

func (r result[T]) must(a *azure) T {
	a.Helper()
	require.NoError(a, r.err)
	return r.value
}

// refused checks the status and the code of an error, and returns its headers and its text.
func (r result[T]) refused(a *azure, status int, code string) refusal {
	a.Helper()
	var err *azcore.ResponseError
	require.ErrorAs(a, r.err, &err)
	assert.Equal(a, fmt.Sprint(status, " ", code), fmt.Sprint(err.StatusCode, " ", err.ErrorCode), "%v", err)
	return refusal{err.RawResponse.Header, err.Error()}
}

type refusal struct {
	header http.Header
	text   string
}

func pages[T any](a *azure, pager *runtime.Pager[T]) []T {
	var all []T
	for pager.More() {
		all = append(all, try(pager.NextPage(a.ctx)).must(a))
	}
	return all
}

// model builds one of the SDK's models from JSON, in which $ stands for the group's providers.
func model[T any](a *azure, format string, args ...any) T {
	a.Helper()
	var value T
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "$/", *a.id(""))
	require.NoError(a, json.Unmarshal([]byte(text), &value))
	return value
}

// host records which machines are on, and runs nothing on them.
type host struct {
	fabric.LoopbackDialer
	mu    sync.Mutex
	on    map[string]fabric.Machine
	boots int
}

func (h *host) PowerOn(m fabric.Machine) fabric.Guest {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.on[m.ComputerName] = m
	h.boots++
	return idle{h, m.ComputerName}
}

func (h *host) machine(name string) fabric.Machine {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.on[name]
}

func (h *host) counts() (on, boots int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.on), h.boots
}

type idle struct {
	host *host
	name string
}

func (g idle) Run(_ context.Context, script string) (string, string) { return script, g.name }
func (g idle) Console() string                                       { return g.name + " is up" }
func (g idle) AgentUp() bool                                         { return true }
func (g idle) Hold(do func())                                        { do() }
func (g idle) Crash()                                                { g.PowerOff() }
func (g idle) PowerOff() {
	g.host.mu.Lock()
	defer g.host.mu.Unlock()
	delete(g.host.on, g.name)
}
