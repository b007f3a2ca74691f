package service

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func startAzure(t *testing.T) *azuresim.Simulator {
	t.Helper()
	sim, err := azuresim.Start(azuresim.Config{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Close()) })
	return sim
}

// lend lets the namespace "team" work as the simulator's operator.
func lend(t *testing.T, sim *azuresim.Simulator, settings flag.Azure) azure.Backends {
	t.Helper()
	settings.TenantID, settings.ClientID = sim.TenantID(), sim.Operator().ClientID
	settings.ResourceManager, settings.AuthorityHost, settings.Namespaces = sim.URL(), sim.URL(), []string{"team"}
	backends, err := newBackends(settings, cloudOf(settings, sim.HTTPClient().Transport))
	require.NoError(t, err)
	return backends
}

func groupsOf(subscription string) azure.Request {
	return azure.Request{Method: http.MethodGet, ID: model.Subscription(subscription).Children("resourceGroups")}
}

func TestOnlyListedNamespacesUseTheDaemonsIdentity(t *testing.T) {
	sim := startAzure(t)
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "credential")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	groups := groupsOf(sim.SubscriptionID())
	certificate, err := sim.AddCertificate(sim.Operator())
	require.NoError(t, err)

	for name, settings := range map[string]flag.Azure{
		"a secret":                {ClientSecret: sim.Operator().ClientSecret},
		"a file that ends a line": {ClientSecretFile: file(sim.Operator().ClientSecret + "\r\n")},
		"a certificate":           {ClientCertificateFile: file(string(certificate))},
		"a federated token":       {FederatedTokenFile: file(sim.Operator().FederatedToken)},
	} {
		t.Run(name, func(t *testing.T) {
			backends := lend(t, sim, settings)
			resp, err := backends("team").Send(t.Context(), groups)
			require.NoError(t, err)
			assert.Equal(t, http.StatusOK, resp.Status)
			_, err = backends("guest").Send(t.Context(), groups)
			assert.Equal(t, "NamespaceNotAllowed", chain.OutcomeOf(err).Reason)
		})
	}
}

func TestNoCredentialIsSearchedFor(t *testing.T) {
	_, err := newBackends(flag.Azure{Cloud: flag.PublicCloud, Namespaces: []string{"shop"}}, azure.Cloud{})
	assert.ErrorContains(t, err, "no client secret, certificate, managed identity or federated token")
	_, err = newBackends(flag.Azure{ClientSecretFile: filepath.Join(t.TempDir(), "none"), Namespaces: []string{"shop"}}, azure.Cloud{})
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestARotatedFileNeedsNoRestart(t *testing.T) {
	sim, path := startAzure(t), filepath.Join(t.TempDir(), "credential")
	good, err := sim.AddCertificate(sim.Operator())
	require.NoError(t, err)
	bad, err := sim.AddCertificate(sim.AddPrincipal("another"))
	require.NoError(t, err)

	for _, c := range []struct {
		settings  flag.Azure
		good, bad []byte
	}{
		{flag.Azure{ClientSecretFile: path}, []byte(sim.Operator().ClientSecret), []byte("expired")},
		{flag.Azure{ClientCertificateFile: path}, good, bad},
	} {
		require.NoError(t, os.WriteFile(path, c.bad, 0o600))
		backends := lend(t, sim, c.settings)
		reasonWith := func(content []byte) string {
			require.NoError(t, os.WriteFile(path, content, 0o600))
			_, err := backends("team").Send(t.Context(), groupsOf(sim.SubscriptionID()))
			return chain.OutcomeOf(err).Reason
		}
		assert.Equal(t, "InvalidCredentials", reasonWith(c.bad))
		assert.Empty(t, reasonWith(c.good))
		assert.Equal(t, "InvalidCredentials", reasonWith(nil))
		assert.Empty(t, reasonWith(c.good))
	}
}

// cloudStub answers as any cloud and any machine's metadata service would, and dials nothing.
type cloudStub struct{ hosts, audiences []string }

func (s *cloudStub) RoundTrip(r *http.Request) (*http.Response, error) {
	s.hosts = slices.Compact(append(s.hosts, r.URL.Host))
	if audience := cmp.Or(r.FormValue("resource"), r.FormValue("scope")); audience != "" {
		s.audiences = append(s.audiences, audience)
	}
	body := fmt.Sprintf(`{"tenant_discovery_endpoint": "%[1]s/v2.0/.well-known/openid-configuration", "issuer": "%[1]s/v2.0",
		"authorization_endpoint": "%[1]s/oauth2/v2.0/authorize", "token_endpoint": "%[1]s/oauth2/v2.0/token",
		"token_type": "Bearer", "expires_in": 3600, "access_token": "token"}`, "https://"+r.URL.Host+"/tenant")
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body)), Header: http.Header{}, Request: r}, nil
}

func TestEachCloudIsReachedThroughItsOwnHostsAlone(t *testing.T) {
	for name, want := range map[string]struct{ authority, manager, audience string }{
		flag.PublicCloud:       {"login.microsoftonline.com", "management.azure.com", "https://management.core.windows.net"},
		flag.ChinaCloud:        {"login.chinacloudapi.cn", "management.chinacloudapi.cn", "https://management.core.chinacloudapi.cn"},
		flag.USGovernmentCloud: {"login.microsoftonline.us", "management.usgovcloudapi.net", "https://management.core.usgovcloudapi.net"},
	} {
		// The SDK keeps managed identities' tokens for the whole process, by their client ID.
		for signIn, settings := range map[string]flag.Azure{want.authority: {ClientSecret: "secret"}, "169.254.169.254": {ManagedIdentity: true}} {
			settings.Cloud, settings.TenantID, settings.ClientID, settings.Namespaces = name, "tenant", uuid.NewString(), []string{flag.AllNamespaces}
			stub := &cloudStub{}
			backends, err := newBackends(settings, cloudOf(settings, stub))
			require.NoError(t, err)
			_, err = backends("team").Send(t.Context(), groupsOf("subscription"))
			require.NoError(t, err)
			assert.Equal(t, []string{signIn, want.manager}, stub.hosts)
			require.Len(t, stub.audiences, 1)
			assert.Contains(t, stub.audiences[0], want.audience)
		}
	}
}
