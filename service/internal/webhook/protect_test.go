package webhook

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	protect  = `metadata: {annotations: {azure-operator.dev/deletion-policy: protect}}`
	deleting = `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z", finalizers: [example.com/held]}`
)

func TestDeletion(t *testing.T) {
	const refused = `metadata.annotations\[azure-operator.dev/deletion-policy]: .* is protected: set this annotation on it to delete`
	cluster := []string{"Namespace", "Cluster", "AzureCluster", "AzureMachine", "MachinePool", "AzureMachinePool", "MachineDeployment"}
	for _, c := range []struct {
		why     string
		patches [][2]string
		held    []string
	}{
		{"nothing is protected", nil, nil},
		{"a Cluster's policy covers its objects", [][2]string{{"Cluster", protect}}, cluster},
		{"and the control plane that it names", [][2]string{
			{"Cluster", protect}, {"Cluster", `spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: demo}}`},
		}, append(cluster, "KubeadmControlPlane")},
		{"a misspelt policy protects", [][2]string{{"Cluster", `metadata: {annotations: {azure-operator.dev/deletion-policy: keep}}`}}, cluster},
		{"orphan does not", [][2]string{{"Cluster", `metadata: {annotations: {azure-operator.dev/deletion-policy: orphan}}`}}, nil},
		{"another provider's Cluster", [][2]string{{"Cluster", protect}, {"Cluster", `spec: {infrastructureRef: {kind: AWSCluster}}`}}, nil},
		{"the Cluster's deletion has begun", [][2]string{{"Cluster", protect}, {"Cluster", deleting}}, nil},
		{"the namespace's deletion has begun", [][2]string{{"Cluster", protect}, {"Namespace", deleting}}, nil},
		{"a server's policy is its own", [][2]string{{"MySQLServer", protect}}, []string{"Namespace", "MySQLServer"}},
		{"its group's deletion has reached it", [][2]string{
			{"MySQLServer", protect}, {"MySQLServer", `metadata: {uid: s, annotations: {azure-operator.dev/deleted-with-owner: s}}`},
		}, []string{"Namespace"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			all := running(t)
			var err error
			all["Namespace"], err = parse([]byte(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}`))
			require.NoError(t, err)
			for _, patch := range c.patches {
				all.patch(t, patch[0], patch[1])
			}
			reader := all.reader(t)
			for kind, obj := range all {
				want := ""
				if slices.Contains(c.held, kind) {
					want = refused
				}
				t.Run(kind, func(t *testing.T) { assertVerdict(t, want, checkDeletion(t.Context(), reader, obj)) })
			}
		})
	}
}
