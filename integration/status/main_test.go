// Package status_test checks what users are told of their clusters: by `azure-operator wait`, and by `kubectl get`.
package status_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

// pool adds a MachinePool that boots from a KubeadmConfig and a Secret to the example.
const pool = `
---
{apiVersion: v1, kind: Secret, metadata: {name: motd}, stringData: {text: hello}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: pool}
spec: {files: [{path: /etc/motd, contentFrom: {secret: {name: motd, key: text}}}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: pool}
spec:
  clusterName: demo
  replicas: 1
  template:
    spec:
      clusterName: demo
      version: v1.36.3
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: pool}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: pool}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata: {name: pool}
spec: {location: westeurope, template: {vmSize: Standard_D4s_v5, osDisk: {osType: Linux, diskSizeGB: 64}}}
`

// user has a Ready cluster with a KubeadmControlPlane, a MachineDeployment and a MachinePool.
type user struct{ *world.World }

func newUser(t *testing.T, options ...func(*world.World)) user {
	scenario.Long(t)
	u := user{world.New(t, options...)}
	example, err := os.ReadFile("../../docs/examples/machinedeployment.yaml")
	require.NoError(t, err)
	out, err := u.Kubectl(string(example)+pool, "apply", "-f", "-")
	require.NoError(t, err, out)
	u.wait()
	return u
}

func (u user) wait() {
	u.T.Helper()
	u.Run("wait", "demo", "--timeout", "5m")
}

func (u user) kubectl(args ...string) string {
	u.T.Helper()
	out, err := u.Kubectl("", args...)
	require.NoError(u.T, err, out)
	return out
}

func (u user) patch(object, patch string) {
	u.T.Helper()
	u.kubectl("patch", object, "--type", "merge", "-p", patch)
}

// awaitRow waits until `kubectl get` shows a row that matches.
func (u user) awaitRow(object, pattern string) {
	u.T.Helper()
	u.Await(func() error {
		table := u.kubectl("get", object)
		return world.Unless(regexp.MustCompile(pattern).MatchString(table), "no row %s in\n%s", pattern, table)
	})
}
