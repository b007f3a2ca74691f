package bootstrap

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const customKubeadm = `
clusterConfiguration:
  apiServer:
    certSANs: [api.example.com]
    extraArgs: [{name: audit-log-maxage, value: "30"}]
  controllerManager:
    extraArgs: [{name: cluster-name, value: mine}]
  etcd:
    local:
      dataDir: /var/lib/etcddisk/etcd
      extraArgs: [{name: quota-backend-bytes, value: "8589934592"}]
initConfiguration:
  timeouts: {controlPlaneComponentHealthCheckSeconds: 1200}
  nodeRegistration:
    name: '{{ ds.meta_data["local_hostname"] }}'
    kubeletExtraArgs: [{name: max-pods, value: "50"}]
joinConfiguration:
  nodeRegistration:
    name: '{{ ds.meta_data["local_hostname"] }}'
    kubeletExtraArgs: [{name: max-pods, value: "60"}]
`

func kubeadmValidate(t *testing.T, config string) (string, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs kubeadm")
	}
	kubeadm := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubeadm")
	require.FileExists(t, kubeadm, "run `make tools` and set KUBEBUILDER_ASSETS to the bin folder")
	file := filepath.Join(t.TempDir(), "kubeadm.yaml")
	// kubeadm checks that the discovery file exists. On a VM the script makes it first.
	config = strings.ReplaceAll(config, adminConfPath, file)
	require.NoError(t, os.WriteFile(file, []byte(config), 0o600))
	out, err := exec.CommandContext(t.Context(), kubeadm, "config", "validate", "--config", file).CombinedOutput()
	return string(out), err
}

func TestKubeadmAcceptsEveryConfiguration(t *testing.T) {
	for version, api := range map[string]string{"v1.30.14": "v1beta3", "v1.31.0": "v1beta4", "v1.34.3": "v1beta4", "v1.35.4": "v1beta4"} {
		for name, s := range map[string]spec{"defaults": {}, "custom": parseSpec(t, customKubeadm)} {
			t.Run(version+"/"+name, func(t *testing.T) {
				master, worker := testMaster(), testWorker(t)
				master.Version, master.Spec, worker.Version, worker.Spec = version, s, version, s
				for _, config := range []string{
					render(t, master).file(t, initConfigPath).Content,
					render(t, master).file(t, joinConfigPath).Content,
					render(t, worker).file(t, joinConfigPath).Content,
				} {
					assert.Contains(t, config, "apiVersion: kubeadm.k8s.io/"+api)
					// A kubeadm knows the formats of older releases, but runs only the last two.
					if version < "v1.34" {
						config = strings.Replace(config, "kubernetesVersion: "+version, "kubernetesVersion: v1.34.3", 1)
					}
					out, err := kubeadmValidate(t, config)
					require.NoError(t, err, "%s\n%s", out, config)
				}
			})
		}
	}
}

func TestKubeadmRefusesAMisspeltField(t *testing.T) {
	config := render(t, testMaster()).file(t, initConfigPath).Content
	out, err := kubeadmValidate(t, strings.Replace(config, "podSubnet", "podsSubnet", 1))
	require.Error(t, err)
	assert.Contains(t, out, "podsSubnet")
}

func TestUsersArgumentsLieOverOurs(t *testing.T) {
	master := testMaster()
	master.MayInit, master.Spec = true, parseSpec(t, customKubeadm)
	config := render(t, master).file(t, initConfigPath).Content

	assert.Regexp(t, `name: cluster-name\s+value: mine`, config)
	assert.Equal(t, 1, strings.Count(config, "cluster-name"))
	assert.Equal(t, 2, strings.Count(config, "value: external"), "for the kubelet and the controller manager")
	assert.Regexp(t, `name: max-pods\s+value: "50"`, config)
	assert.Contains(t, config, "name: demo-master-0")
	assert.Equal(t, parseSpec(t, customKubeadm), master.Spec, "the input must stay as it was")
}

func TestAMasterResumesWithTheArgumentsItJoinedWith(t *testing.T) {
	master := testMaster()
	master.Spec = parseSpec(t, customKubeadm)
	assert.Regexp(t, `name: max-pods\s+value: "60"`, render(t, master).file(t, initConfigPath).Content)
}

func TestAMasterJoinsWithoutAToken(t *testing.T) {
	config := render(t, testMaster()).file(t, joinConfigPath).Content
	assert.Contains(t, config, "kubeConfigPath: /etc/kubernetes/admin.conf")
	assert.Contains(t, config, "advertiseAddress: 10.0.0.4")
	assert.NotContains(t, strings.ToLower(config), "token")
}

func TestAWorkerPinsTheCAAndTakesItsNameFromTheHost(t *testing.T) {
	worker := testWorker(t)
	worker.Spec = parseSpec(t, customKubeadm)
	public, err := x509.MarshalPKIXPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	require.NoError(t, err)

	config := render(t, worker).file(t, joinConfigPath).Content
	assert.Contains(t, config, fmt.Sprintf("sha256:%x", sha256.Sum256(public)))
	assert.Contains(t, config, "token: "+worker.Token)
	assert.Contains(t, config, "apiServerEndpoint: demo.westeurope.cloudapp.azure.com:6443")
	assert.NotContains(t, config, "local_hostname")
}
