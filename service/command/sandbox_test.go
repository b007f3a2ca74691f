package command_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/service/command/internal/tree"
)

// The steps share a sandbox, since each start takes seconds.
func TestASandboxFromStartToRestart(t *testing.T) {
	if testing.Short() {
		t.Skip("needs etcd, kube-apiserver and kubectl")
	}
	outside := newShell(t)
	dir := filepath.Join(outside.home, "it's a $andbox")
	outside.env = append(outside.env, "D="+dir,
		// What a user might hold for a real installation. Anything that used one of these would fail.
		"KUBECONFIG=/nowhere", "AZURE_SUBSCRIPTION_ID=real", "AZURE_FEDERATED_TOKEN_FILE=/nowhere", "ETCD_DATA_DIR=/nowhere",
		"AZURE_OPERATOR_DEFAULTS=/nowhere", "AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRETFILE=/nowhere", "AZURE_OPERATOR_SERVICE_KUBERNETES_CONTEXT=real",
	)
	inside := outside
	inside.profile = `. "$D/env"`

	first := outside.start(t, `azure-operator sandbox --dir "$D" --no-operator -f docs/examples/cluster.yaml --service.azure.tenantid real`)
	first.prints(t, `(?m)^sandbox ready`)
	assert.Contains(t, first.text(), "ignoring service.azure.tenantid")
	assert.Contains(t, outside.fails(t, `azure-operator sandbox --dir "$D"`), "another sandbox is running there")
	assert.JSONEq(t, "[]", inside.succeeds(t,
		`kubectl --kubeconfig /dev/null -s "$AZURE_SIM_URL" --certificate-authority "$AZURE_SIM_CA" --token "$AZURE_SIM_TOKEN" get --raw /_sim/resources`))

	assert.Contains(t, inside.fails(t, "kubectl scale machinepool demo-workers --replicas 1001"), "0 to 1000 machines", "the webhooks need no operator")

	t.Run("status shows what was applied", func(t *testing.T) { statusShowsTheExample(t, inside) })
	t.Run("a watch follows changes", func(t *testing.T) { watchFollowsChanges(t, inside) })
	t.Run("daemons take turns", func(t *testing.T) { daemonsTakeTurns(t, inside) })
	t.Run("missing CRDs are named", func(t *testing.T) {
		inside.succeeds(t, "kubectl delete crd machinepools.cluster.x-k8s.io")
		assert.Contains(t, inside.fails(t, "azure-operator daemon"), "lacks the CRDs of MachinePool (cluster.x-k8s.io/v1beta2): install the chart")
		assert.Contains(t, inside.fails(t, "azure-operator status"), "lacks the operator's CRDs")
	})

	server := strings.TrimPrefix(inside.succeeds(t, "kubectl config view -o jsonpath={..server}"), "https://")
	require.True(t, listens(server))
	require.NoError(t, first.cmd.Process.Kill())
	<-first.ended
	require.Eventually(t, func() bool { return !listens(server) }, patience, pace, "the API server outlives a killed sandbox")

	notes := filepath.Join(dir, "notes")
	require.NoError(t, os.WriteFile(notes, nil, 0o600))
	second := outside.start(t, `azure-operator sandbox --dir "$D"`)
	second.prints(t, `(?m)^sandbox ready`)
	assert.Equal(t, "no Azure clusters in any namespace\n", inside.succeeds(t, "azure-operator status -A"))
	assert.NotEmpty(t, leaseHolder(t, inside), "the sandbox's own operator leads")
	assert.Equal(t, 1, strings.Count(second.stopsCleanly(t), "\n"), "logs go to a file")
	assert.FileExists(t, notes)
	assert.NoFileExists(t, filepath.Join(dir, "env"))
}

func statusShowsTheExample(t *testing.T, sh shell) {
	assert.Regexp(t, `└─ MachinePool/demo-workers +Pending +0/2 nodes`, sh.succeeds(t, "azure-operator status"))
	assert.Contains(t, sh.fails(t, "azure-operator status demo -n other"), `no Azure cluster "demo" in namespace other`)
	assert.Contains(t, sh.fails(t, "azure-operator status --context other"), `"other" does not exist`)
	assert.JSONEq(t, "[]", sh.succeeds(t, "azure-operator status -n other -o json"))

	var clusters []tree.Node
	require.NoError(t, json.Unmarshal([]byte(sh.succeeds(t, "azure-operator status demo -o json")), &clusters))
	require.Len(t, clusters, 1)
	assert.Len(t, clusters[0].Children, 3)
}

func watchFollowsChanges(t *testing.T, sh shell) {
	watch := sh.start(t, "azure-operator status demo --watch")
	watch.prints(t, "Cluster/demo")
	sh.succeeds(t, "kubectl scale machinepool demo-workers --replicas 5")
	watch.prints(t, `(?m)^MachinePool/demo-workers +Pending +0/5 nodes`)
	sh.succeeds(t, "kubectl delete azuremachine demo-master-0")
	watch.prints(t, `(?m)^AzureMachine/demo-master-0 +Missing`)
	sh.succeeds(t, "kubectl delete cluster demo")
	watch.prints(t, `(?m)^Cluster/demo +Gone`)
	sh.succeeds(t, "kubectl delete azureclusters,machinepools,azuremachinepools --all")
	watch.prints(t, `(?m)^MachinePool/demo-workers +Gone`)
	printed := watch.stopsCleanly(t)
	assert.NotRegexp(t, `(?m)^Cluster/demo +Missing`, printed, "it went before its parts")
	assert.NotContains(t, printed, "\x1b")
}

func daemonsTakeTurns(t *testing.T, sh shell) {
	const listening = `"addr":"([^"]+)"`
	leader := sh.start(t, "azure-operator daemon")
	leader.prints(t, "(?i)acquired lease")
	holder := leaseHolder(t, sh)
	standby := sh.start(t, "azure-operator daemon --server.profiling")
	for _, daemon := range []*process{leader, standby} {
		url := "http://" + daemon.prints(t, listening)
		assert.Equal(t, "ok\n", get(url+"/healthz"))
		assert.Eventually(t, func() bool { return get(url+"/readyz") == "ok\n" }, patience, pace)
		assert.Contains(t, get(url+"/metrics"), "rest_client_requests_total")
	}
	assert.Equal(t, "404 Not Found", get("http://"+leader.prints(t, listening)+"/debug/pprof/"))
	assert.Contains(t, get("http://"+standby.prints(t, listening)+"/debug/pprof/heap?debug=1"), "heap profile: ")

	shard := sh.start(t, "azure-operator daemon --service.kubernetes.watchfilter a")
	shard.prints(t, "(?i)acquired lease")
	assert.NotEmpty(t, sh.succeeds(t, "kubectl -n kube-system get lease azure-operator.a -o jsonpath={.spec.holderIdentity}"))
	shard.stopsCleanly(t)

	assert.Contains(t, sh.fails(t, "azure-operator daemon --server.listen.address "+leader.prints(t, listening)), "--server.listen.address: ")
	assert.Equal(t, holder, leaseHolder(t, sh))

	log := leader.stopsCleanly(t)
	assert.NotEqual(t, holder, leaseHolder(t, sh), "the lease is released, not left to expire")
	for line := range strings.Lines(log) {
		assert.True(t, json.Valid([]byte(line)), "not JSON: %s", line)
		assert.NotContains(t, line, `"level":"error"`)
	}
	standby.prints(t, "(?i)acquired lease")
	standby.stopsCleanly(t)
}

func leaseHolder(t *testing.T, sh shell) string {
	return sh.succeeds(t, "kubectl -n kube-system get lease azure-operator -o jsonpath={.spec.holderIdentity}")
}

// get returns the body of a 200, and else what went wrong.
func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return response.Status
	}
	return string(body)
}

func listens(address string) bool {
	connection, err := net.Dial("tcp", address)
	if err == nil {
		connection.Close()
	}
	return err == nil
}
