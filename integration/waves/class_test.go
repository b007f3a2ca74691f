package waves_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/internal/scenario"
)

func TestAClusterOfAClassStaysAdmittedUntilItsLastGroupIsUpgraded(t *testing.T) {
	scenario.Long(t)
	f := newFleet(t)
	text, err := os.ReadFile("../../docs/examples/clusterclass.yaml")
	require.NoError(t, err)
	last := strings.LastIndex(string(text), "---\n")
	out, err := f.Kubectl(string(text[:last]), "apply", "--server-side", "-f", "-")
	require.NoError(t, err, out)
	clusters := map[string]*clusterv1.Cluster{"bank": {}, "shop": {}}
	for name, cluster := range clusters {
		require.NoError(t, yaml.Unmarshal(text[last:], cluster))
		cluster.Name, cluster.Spec.Topology.Version = name, first
		world.SetAnnotation(cluster, "backup-schedule", "off")
		f.label(cluster, "canary")
		f.Create(cluster)
	}
	f.AwaitReady(clusters["bank"], clusters["shop"])
	f.start()

	began := time.Now()
	f.Edit(clusters["bank"], func() { clusters["bank"].Spec.Topology.Version = second })
	f.await("Progressing", "bank")
	f.Edit(clusters["shop"], func() { clusters["shop"].Spec.Topology.Version = second })
	awaitNodes(f.World, "bank", 3, second)
	awaitNodes(f.World, "shop", 3, second)
	f.await("Idle", "")
	f.assertInTurn(began, "bank", "shop")
}
