//go:build e2e

package e2e_test

import (
	"encoding/json"
	"net/http"
	"path"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	manifests   = "testdata/cluster.yaml"
	settings    = "testdata/settings.yaml"
	unsupported = "testdata/unsupported.yaml"
	database    = root + "/docs/examples/database.yaml"
	// office is where the database's fixed rule starts.
	office = "203.0.113.0"
	// masterVMs is part of the ID of each master's VM.
	masterVMs = "/virtualMachines/demo-master-"

	masters       = "azuremachine/demo-master-0"
	pool          = "machinepool/demo-workers"
	deployment    = "machinedeployment/demo-md"
	first, second = "v1.36.3", "v1.37.2"
)

func (s *suite) waitFor(condition string, objects ...string) {
	s.t.Helper()
	if _, err := s.try("kubectl", append([]string{"wait", "-n", tenant, "--timeout=-1s", "--for", condition}, objects...)...); err != nil {
		status, _ := s.try("azure-operator", "status", "-n", tenant)
		s.t.Fatalf("%v\n%s", err, status)
	}
}

func (s *suite) awaitReady() {
	s.t.Helper()
	s.run("azure-operator", "wait", "demo", "-n", tenant)
}

func (s *suite) awaitStage(stage string) {
	s.t.Helper()
	s.waitFor(`jsonpath={.metadata.annotations.azure-operator\.dev/stage}=`+stage, masters)
}

// workload returns a client made from what `clusterctl get kubeconfig` prints.
func (s *suite) workload() kubernetes.Interface {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.run("clusterctl", "get", "kubeconfig", "demo", "-n", tenant)))
	require.NoError(s.t, err)
	return kubernetes.NewForConfigOrDie(config)
}

// versions returns the version of each node, the master's first. Every node must be Ready.
func (s *suite) versions() (versions []string) {
	s.t.Helper()
	nodes, err := s.workload().CoreV1().Nodes().List(s.ctx, metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, node := range nodes.Items {
		assert.True(s.t, slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}), "%s is not Ready", node.Name)
		versions = append(versions, node.Status.NodeInfo.KubeletVersion)
	}
	return versions
}

// surviving writes to the workload cluster, makes a change, and looks for what it wrote.
func (s *suite) surviving(change func()) {
	s.t.Helper()
	configMaps := s.workload().CoreV1().ConfigMaps(metav1.NamespaceDefault)
	written, err := configMaps.Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "precious-"}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	change()
	read, err := configMaps.Get(s.ctx, written.Name, metav1.GetOptions{})
	require.NoError(s.t, err)
	assert.Equal(s.t, written.UID, read.UID)
}

func (s *suite) create() {
	s.shop("apply", "-f", manifests, "-f", settings, "-f", database)
	s.awaitReady()
	assert.Equal(s.t, []string{first, first, first}, s.versions())
	assert.Equal(s.t, "infrastructure.cluster.x-k8s.io", s.shop("get", "cluster/demo", "-o", "jsonpath={.spec.infrastructureRef.apiGroup}"))

	var trees []struct{ Kind, Name, State string }
	require.NoError(s.t, json.Unmarshal([]byte(s.run("azure-operator", "status", "demo", "-n", tenant, "-o", "json")), &trees))
	assert.Contains(s.t, trees, struct{ Kind, Name, State string }{"Cluster", "demo", "Ready"})

	// As a GitOps tool would, now that the operator has written to the objects too.
	s.shop("apply", "-f", manifests)
	s.awaitReady()
}

func (s *suite) refuseAtApply() {
	s.assertWebhooksWork()
	assert.Contains(s.t, s.refused("kubectl", "patch", "-n", tenant, "azurecluster/demo", "--type=merge", "-p", `{"spec":{"location":"northeurope"}}`),
		"spec.location")

	s.shop("annotate", "cluster/demo", "azure-operator.dev/deletion-policy=protect")
	assert.Contains(s.t, s.refused("kubectl", "delete", "-n", tenant, "cluster/demo", "--wait=false"), "deletion-policy")
	s.shop("annotate", "--overwrite", "cluster/demo", "azure-operator.dev/deletion-policy=delete")
}

func (s *suite) admitToDatabase() {
	s.waitFor("condition=Ready", "-f", database)
	addresses := s.publicAddresses()
	require.Len(s.t, addresses, 2, "the masters' and the nodes'")
	assert.ElementsMatch(s.t, append(addresses, office), s.admitted())
}

func (s *suite) scale() {
	s.shop("scale", pool, "--replicas=2")
	s.awaitReady()
	assert.Equal(s.t, []string{first, first, first, first}, s.versions())
}

func (s *suite) failOverInUpgrade() {
	s.surviving(func() {
		// Azure holds the upgrade where it is most exposed: the only master is rolled in place, and has no VM.
		s.faults(http.MethodPost, `{"method": "PUT", "pathContains": "/deployments/demo-masters", "status": 429, "retryAfter": 1}`)
		s.shop("annotate", "--overwrite", masters, "azure-operator.dev/max-surge=0", "azure-operator.dev/kubernetes-version="+second)
		s.awaitStage("DeploymentUninitialized")
		s.await(func() error { return unless(len(s.resources(masterVMs)) == 0, "the master still has its VM") })

		old := s.awaitLeader()
		s.whileWebhooksAnswer(func() {
			// As a drain does, so the disruption budget has its say.
			require.NoError(s.t, s.kube.CoreV1().Pods(release).EvictV1(s.ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: old}}))
			s.awaitGone([]string{old})
			s.awaitLeader(old)
			s.kubectl("rollout", "status", "deployment", release, "-n", release)
		})
		require.Empty(s.t, s.resources(masterVMs), "the upgrade did not wait for the failover")

		s.faults(http.MethodDelete, "")
		s.awaitStage("DeploymentCompleted")
		s.awaitReady()
	})
	assert.Equal(s.t, []string{second, first, first, first}, s.versions())
}

func (s *suite) upgradeWorkers() {
	for _, group := range []string{pool, deployment} {
		s.shop("patch", group, "--type=merge", "-p", `{"spec":{"template":{"spec":{"version":"`+second+`"}}}}`)
	}
	s.awaitReady()
	assert.Equal(s.t, []string{second, second, second, second}, s.versions())
}

func (s *suite) migrate() {
	s.shop("patch", masters, "--type=merge", "-p", `{"spec":{"image":{"marketplace": {
		"publisher": "kinvolk", "offer": "flatcar-container-linux-corevm-amd64", "sku": "stable-gen2", "version": "latest"}}}}`)
	s.awaitStage("WaitForBackupConfirmation")
	s.waitFor("condition=Stalled", masters)
	assert.Contains(s.t, s.run("azure-operator", "status", "demo", "-n", tenant), "azure-operator confirm demo -n "+tenant)
	s.surviving(func() {
		s.run("azure-operator", "confirm", "demo", "-n", tenant)
		s.awaitStage("DeploymentCompleted")
		s.awaitReady()
	})
	vms := s.resources(masterVMs)
	require.Len(s.t, vms, 1)
	assert.Equal(s.t, "demo-master-flatcar-0", path.Base(vms[0]))
	assert.Equal(s.t, []string{second, second, second, second}, s.versions())
}

func (s *suite) delete() {
	s.shop("delete", "cluster/demo")
	assert.Empty(s.t, s.resources("/resourceGroups/demo"))
	assert.Equal(s.t, []string{office}, s.admitted())

	s.shop("delete", "resourcegroup/shop-data", "mysqlserver/shop-db")
	assert.Empty(s.t, s.resources(""))
	assert.Empty(s.t, s.shop("get", "-f", manifests, "-f", database, "--ignore-not-found", "-o", "name"))
	assert.Empty(s.t, s.shop("get", "secrets,addressranges,machines,machinesets", "-o", "name"))
}

// useClassAndSet shows that the chart's roles and webhooks are enough for Cluster API's own reconcilers.
func (s *suite) useClassAndSet() {
	const class, set = root + "/docs/examples/clusterclass.yaml", "testdata/resourceset.yaml"
	s.shop("apply", "-f", class, "-f", set)
	s.awaitReady()
	s.waitFor("condition=ResourcesApplied", "clusterresourceset/settings")
	_, err := s.workload().CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(s.ctx, "from-a-set", metav1.GetOptions{})
	require.NoError(s.t, err)

	s.shop("delete", "cluster/demo")
	s.shop("delete", "-f", class, "-f", set, "--ignore-not-found")
	assert.Empty(s.t, s.resources(""))
}
