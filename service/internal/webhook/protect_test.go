package webhook

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	protect  = `metadata: {annotations: {azure-operator.dev/deletion-policy: protect}}`
	orphan   = `metadata: {annotations: {azure-operator.dev/deletion-policy: orphan}}`
	explicit = `metadata: {annotations: {azure-operator.dev/deletion-policy: delete}}`
	recorded = `status: {conditions: [{type: DeletionPolicy, status: "True", reason: Protect}]}`
	deleting = `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z", finalizers: [example.com/held]}`
)

type patches [][2]string

// inNamespace returns running objects with their Namespace and a Secret "demo".
func inNamespace(t *testing.T, changes patches) objects {
	all := running(t)
	for kind, meta := range map[string]string{"Namespace": `{"name": "default"}`, "Secret": `{"name": "demo", "namespace": "default"}`} {
		var err error
		all[kind], err = parse([]byte(`{"apiVersion": "v1", "kind": "` + kind + `", "metadata": ` + meta + `}`))
		require.NoError(t, err)
	}
	for _, patch := range changes {
		all.patch(t, patch[0], patch[1])
	}
	return all
}

func TestWhatProtectionCovers(t *testing.T) {
	base := []string{"Cluster", "AzureCluster", "AzureMachine", "MachineHealthCheck"}
	pool, deployment := []string{"MachinePool", "AzureMachinePool"}, []string{"MachineDeployment", "AzureMachineTemplate", "KubeadmConfigTemplate"}
	cluster := slices.Concat(base, pool, deployment)
	and := func(more ...string) []string { return slices.Concat(cluster, more) }
	for _, c := range []struct {
		why     string
		patches patches
		held    []string
	}{
		{"nothing is protected", nil, nil},
		{"a Cluster's policy covers its objects and their templates", patches{{"Cluster", protect}}, cluster},
		{"and the control plane that it names", patches{
			{"Cluster", protect}, {"Cluster", `spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: demo}}`},
		}, and("KubeadmControlPlane")},
		{"and a pool's KubeadmConfig, with its files", patches{
			{"Cluster", protect}, {"MachinePool", `spec: {template: {spec: {bootstrap: {configRef: {kind: KubeadmConfig, name: demo}}}}}`},
			{"KubeadmConfig", `spec: {files: [{path: /a, contentFrom: {secret: {name: demo, key: a}}}]}`},
		}, and("KubeadmConfig", "Secret")},
		{"and its identity, with the credentials", patches{{"Cluster", protect}, {"AzureCluster", `spec: {identityRef: {name: demo}}`}}, and("AzureClusterIdentity", "Secret")},
		{"but not a pool that says delete", patches{{"Cluster", protect}, {"MachinePool", explicit}}, slices.Concat(base, deployment)},
		{"nor such a MachineDeployment's templates", patches{{"Cluster", protect}, {"MachineDeployment", explicit}}, slices.Concat(base, pool)},
		{"the masters cannot say delete", patches{{"Cluster", protect}, {"AzureMachine", explicit}}, cluster},
		{"it outlasts a replace of every object", patches{
			{"Cluster", recorded}, {"AzureCluster", `metadata: {annotations: null}`}, {"AzureMachine", `metadata: {annotations: null}`},
			{"AzureMachinePool", `metadata: {annotations: null, ownerReferences: null}`},
		}, cluster},
		{"another value ends it", patches{{"Cluster", recorded}, {"Cluster", explicit}}, nil},
		{"a misspelt policy protects", patches{{"Cluster", `metadata: {annotations: {azure-operator.dev/deletion-policy: keep}}`}}, cluster},
		{"orphan does not", patches{{"Cluster", orphan}}, nil},
		{"another provider's Cluster", patches{{"Cluster", protect}, {"Cluster", `spec: {infrastructureRef: {kind: AWSCluster}}`}}, nil},
		{"the Cluster's deletion has begun", patches{{"Cluster", protect}, {"Cluster", deleting}}, nil},
		{"the namespace's deletion has begun", patches{{"Cluster", protect}, {"Namespace", deleting}}, nil},
		{"a server's policy covers its group and databases", patches{{"MySQLServer", protect}}, []string{"MySQLDatabase", "MySQLServer", "ResourceGroup"}},
		{"unless that stays in Azure", patches{{"MySQLServer", protect}, {"ResourceGroup", orphan}}, []string{"MySQLDatabase", "MySQLServer"}},
		{"a group's policy covers its servers", patches{{"ResourceGroup", protect}}, []string{"MySQLDatabase", "MySQLServer", "ResourceGroup"}},
		{"unless they have their own", patches{{"ResourceGroup", protect}, {"MySQLServer", explicit}}, []string{"ResourceGroup"}},
		{"a database can say delete", patches{{"MySQLServer", protect}, {"MySQLDatabase", explicit}}, []string{"MySQLServer", "ResourceGroup"}},
		{"its policy covers even a server that says delete", patches{{"MySQLDatabase", protect}, {"MySQLServer", explicit}}, []string{"MySQLDatabase", "MySQLServer", "ResourceGroup"}},
		{"but not one that stays in Azure", patches{{"MySQLDatabase", protect}, {"MySQLServer", orphan}}, []string{"MySQLDatabase"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			all := inNamespace(t, c.patches)
			reader := all.reader(t)
			delete(all, "Namespace")
			var held []string
			for kind, obj := range all {
				if _, err := ValidateDeletion(t.Context(), reader, obj); err != nil {
					require.True(t, apierrors.IsInvalid(err), "%v", err)
					assert.ErrorContains(t, err, "is protected: set this annotation on it to delete")
					held = append(held, kind)
				}
			}
			assert.ElementsMatch(t, c.held, held)
		})
	}
}

func TestWhenANamespaceMayBeDeleted(t *testing.T) {
	secret := func(name string, labels, annotations map[string]string) []client.Object {
		return []client.Object{&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: labels, Annotations: annotations}}}
	}
	ca := func(cluster string) []client.Object {
		return secret(cluster+"-ca", map[string]string{clusterv1.ClusterNameLabel: cluster, "app.kubernetes.io/managed-by": "azure-operator"}, nil)
	}
	going := patches{{"Cluster", deleting}, {"MySQLServer", explicit}}
	for _, c := range []struct {
		why     string
		patches patches
		secrets []client.Object
		want    string
	}{
		{"not with a cluster or a server", nil, nil, "metadata.name: .* first delete the Cluster demo, the MySQLServer shop-db"},
		{"not with one that is to be orphaned", patches{{"Cluster", orphan}, {"MySQLServer", deleting}}, nil, "metadata.name: .* first delete the Cluster demo$"},
		{"once they are being deleted, or say delete", going, ca("demo"), ""},
		{"with another provider's Cluster", patches{{"Cluster", `spec: {infrastructureRef: {kind: AWSCluster}}`}, {"MySQLServer", deleting}}, nil, ""},
		{"not with a database on someone else's server", append(going, [2]string{"MySQLDatabase", `spec: {server: theirs}`}), nil, ".* first delete the MySQLDatabase orders$"},
		{"not with a protected rule", append(going, [2]string{"MySQLFirewallRule", protect}), nil, ".* the MySQLFirewallRule .* is protected"},
		{"not with the CA of a cluster that is being orphaned", append(going, [2]string{"Cluster", orphan}), ca("demo"), ".* delete the Secret demo-ca"},
		{"not with that of one which was", going, ca("earlier"), ".* delete the Secret earlier-ca"},
		{"not with the password of an orphaned server", going,
			secret("db", map[string]string{model.ServerLabel: "db"}, map[string]string{model.ServerAnnotation: "id"}), ".* delete the Secret db"},
	} {
		t.Run(c.why, func(t *testing.T) {
			all := inNamespace(t, c.patches)
			_, err := ValidateDeletion(t.Context(), all.reader(t, c.secrets...), all["Namespace"])
			assertVerdict(t, c.want, err)
		})
	}
}

func TestAGroupsDeletionWarnsOfItsServers(t *testing.T) {
	for patch, want := range map[string]int{"{}": 1, deleting: 0, explicit: 0} {
		all := inNamespace(t, patches{{"MySQLServer", patch}})
		warnings, err := ValidateDeletion(t.Context(), all.reader(t), all["ResourceGroup"])
		require.NoError(t, err)
		assert.Len(t, warnings, want, patch)
	}
}

func TestRemovingTheAnnotationDoesNotEndProtection(t *testing.T) {
	all := inNamespace(t, patches{{"Cluster", protect}})
	replaced := patched(t, all["Cluster"], `metadata: {annotations: null}`)
	_, err := Validate(t.Context(), all.reader(t), settings, all["Cluster"], replaced)
	assertVerdict(t, ".* has not seen the policy protect yet", err)

	warnings, err := Validate(t.Context(), all.reader(t), settings, patched(t, all["Cluster"], recorded), replaced)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "stays protect")
}
