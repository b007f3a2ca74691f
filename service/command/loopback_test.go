package command_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

// resolverLog, in the program's home, exists once it has asked for a name.
const resolverLog = "resolver.log"

// fakeResolver answers nothing, and never reaches a server.
var fakeResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	return nil, errors.Join(errors.New("the test's resolver knows no names"), os.WriteFile(filepath.Join(os.Getenv("HOME"), resolverLog), nil, 0o600))
}}

func TestInASandboxNoCommandLooksUpAPrivateClustersName(t *testing.T) {
	scenario.Long(t)
	sh := newShell(t)
	example, err := os.ReadFile("../../docs/examples/cluster.yaml")
	require.NoError(t, err)
	private := strings.Replace(string(example), "  location: westeurope\n", "  location: westeurope\n  networkSpec: {apiServerLB: {type: Internal}}\n", 1)
	require.NoError(t, os.WriteFile(filepath.Join(sh.home, "private.yaml"), []byte(private), 0o600))
	usersProxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the user's proxy was asked for %s", r.Host) }))
	defer usersProxy.Close()
	sh.env = append(sh.env, "HTTPS_PROXY="+usersProxy.URL, "NO_PROXY=.capz.io")

	box := sh.start(t, "azure-operator sandbox --dir ~/box --light --speed 100 --service.kubernetes.namespace default -f ~/private.yaml")
	box.prints(t, `(?m)^sandbox ready`)
	sh.profile = ". ~/box/env"
	sh.succeeds(t, "azure-operator wait demo")

	t.Log("plan reads the nodes")
	assert.Equal(t, "No changes in Azure.\n", sh.succeeds(t, "azure-operator plan -f ~/private.yaml"))

	t.Log("a daemon of the user's own manages a second private cluster")
	sh.succeeds(t, "kubectl create namespace own")
	require.NoError(t, os.WriteFile(filepath.Join(sh.home, "second.yaml"), []byte(strings.NewReplacer("demo", "second", "metadata:\n", "metadata:\n  namespace: own\n").Replace(private)), 0o600))
	daemon := sh.start(t, "azure-operator daemon --service.kubernetes.namespace own")
	sh.succeeds(t, "kubectl apply -f ~/second.yaml")
	sh.succeeds(t, "azure-operator wait second -n own")
	daemon.stopsCleanly(t)

	t.Log("the other commands reach the private API, should they be pointed at it")
	sh.succeeds(t, `kubectl get secret demo-kubeconfig -o 'go-template={{.data.value | base64decode}}' >~/workload`)
	for _, command := range []string{"status", "wait demo", "confirm demo"} {
		assert.NotContains(t, sh.fails(t, "azure-operator "+command+" --kubeconfig ~/workload"), "dial tcp")
	}
	assert.NoFileExists(t, filepath.Join(sh.home, resolverLog))

	t.Log("the proxy leads nowhere but into the simulator")
	proxy, err := url.Parse(sh.succeeds(t, `printf %s "$AZURE_SIM_PROXY"`))
	require.NoError(t, err)
	through := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	_, err = through.Get(fmt.Sprint("https://", usersProxy.Listener.Addr()))
	assert.ErrorContains(t, err, "reaches only simulated Azure")

	t.Log("without the proxy, the fake resolver is asked")
	assert.Contains(t, sh.succeeds(t, "env AZURE_SIM_PROXY= azure-operator plan -f ~/private.yaml"), "its nodes cannot be read")
	assert.FileExists(t, filepath.Join(sh.home, resolverLog))
	box.stopsCleanly(t)
}
