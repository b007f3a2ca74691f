//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"flag"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/integration/e2e/internal/relay"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

const (
	relayValues = "containers/values.yaml"
	relayVolume = "containers/volume.yaml"
)

var clusterDir = flag.String("cluster", "", "the `folder` in which a script in containers/ keeps its cluster's kubeconfig and relay; without it, a local control plane")

// join starts a simulator beside a cluster of containers, and relays its addresses to the daemon's pods.
func (s *suite) join(dir string) {
	t := s.t
	bin, err := filepath.Abs(filepath.Join(root, "bin"))
	require.NoError(t, err)
	sim, err := azuresim.Start(azuresim.Config{Dir: t.TempDir(), Assets: bin, Speed: speed})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sim.Close()) })

	s.connect(filepath.Join(dir, "kubeconfig"))
	s.useAzure(sim)
	s.values = append(s.values, relayValues)
	s.kubectl("apply", "-f", relayVolume)
	s.background(func(ctx context.Context) error {
		var table relay.Table
		defer table.Close()
		return repeat(ctx, often, func() error { return relay.Folder(filepath.Join(dir, "relay")).Export(&table, s.dialled(ctx)...) })
	})
}

// dialled returns the addresses outside the management cluster that the daemon needs: Azure's, and its clusters'.
func (s *suite) dialled(ctx context.Context) []string {
	addresses := []string{strings.TrimPrefix(s.azure.url, "https://")}
	var list infrav1.AzureClusterList
	// Until the chart is installed there is no such kind.
	body, _ := s.kube.Discovery().RESTClient().Get().AbsPath("/apis", infrav1.GroupVersion.String(), "azureclusters").DoRaw(ctx)
	_ = json.Unmarshal(body, &list)
	for _, cluster := range list.Items {
		if endpoint := cluster.Spec.ControlPlaneEndpoint; endpoint.Host != "" {
			addresses = append(addresses, net.JoinHostPort(endpoint.Host, strconv.Itoa(int(endpoint.Port))))
		}
	}
	return addresses
}
