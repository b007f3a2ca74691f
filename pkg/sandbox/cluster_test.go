package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManagementClusterServesOurKinds(t *testing.T) {
	if testing.Short() {
		t.Skip("needs etcd and kube-apiserver")
	}
	assets, err := findAssets(Config{ControllerManager: true})
	require.NoError(t, err)
	folder, err := openFolder(t.TempDir())
	require.NoError(t, err)
	defer folder.close()
	c, err := startCluster(t.Context(), folder, Config{Assets: assets, ControllerManager: true})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.stop()) }()

	try := func(stdin, args string) (string, error) {
		cmd := exec.Command(filepath.Join(assets, "kubectl"), strings.Fields(args)...)
		cmd.Env = []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + folder.path}
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	kubectl := func(t *testing.T, args string) string {
		out, err := try("", args)
		require.NoError(t, err, out)
		return out
	}

	t.Run("the folder of CRDs can be applied", func(t *testing.T) {
		kubectl(t, "apply --server-side -f ../../helm/azure-operator/definitions")
		assert.Equal(t, 7, strings.Count(kubectl(t, "get crd -l cluster.x-k8s.io/v1beta2=v1beta1 -o name"), ".infrastructure."))
	})

	t.Run("the example applies, and its pool scales", func(t *testing.T) {
		kubectl(t, "apply -f ../../docs/examples/cluster.yaml")
		kubectl(t, "scale machinepool demo-workers --replicas 5")
		assert.Equal(t, "5", kubectl(t, "get machinepool demo-workers -o jsonpath={.spec.replicas}"))
	})

	t.Run("an AddressRange cannot change", func(t *testing.T) {
		out, err := try(`{"apiVersion": "azure-operator.dev/v1alpha1", "kind": "AddressRange", "metadata": {"name": "r"},
			"spec": {"cidr": "10.0.0.0/20", "scope": "global", "holder": {"kind": "AzureCluster", "namespace": "default", "name": "demo"}}}`, "create -f -")
		require.NoError(t, err, out)
		assert.Regexp(t, `10\.0\.0\.0/20 +AzureCluster +default +demo`, kubectl(t, "get addressranges"))
		out, _ = try("", `patch addressrange r --type merge -p {"spec":{"cidr":"10.0.16.0/20"}}`)
		assert.Contains(t, out, "spec is immutable")
	})

	t.Run("the garbage collector runs", func(t *testing.T) {
		// Only the garbage collector takes this deletion's finalizer off.
		kubectl(t, "delete cluster demo --cascade=foreground --timeout=2m")
		assert.Empty(t, kubectl(t, "get clusters -o name"))
	})
}

func TestMissingProgramsAreNamedWithTheRemedy(t *testing.T) {
	_, err := Start(t.Context(), Config{Dir: t.TempDir(), Assets: t.TempDir()})
	assert.ErrorContains(t, err, "etcd: no such file")
	assert.ErrorContains(t, err, "make tools")
}

func TestAProgramThatFailsEndsTheStartWithItsLastWords(t *testing.T) {
	assets := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(assets, etcd), []byte("#!/bin/sh\nexec /bin/sleep 600\n"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(assets, apiServer), []byte("#!/bin/sh\necho starting; echo unknown flag; exit 3\n"), 0o700))
	folder, err := openFolder(t.TempDir())
	require.NoError(t, err)
	defer folder.close()

	_, err = startCluster(t.Context(), folder, Config{Assets: assets})
	assert.ErrorContains(t, err, "kube-apiserver ended (exit status 3)")
	assert.ErrorContains(t, err, `ends with "unknown flag"`)
}
