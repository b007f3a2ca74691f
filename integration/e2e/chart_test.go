//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

const (
	chart = root + "/helm/azure-operator"
	// newField is the field of a MachinePool's spec that the outdated chart lacks.
	newField = "failureDomains"
)

// helm returns the arguments of a command that renders a chart with the suite's values.
func (s *suite) helm(command, chart string, more ...string) []string {
	return append([]string{command, release, chart, "-n", release, "-f", strings.Join(s.values, ",")}, more...)
}

func (s *suite) crds() string {
	return s.kubectl("get", "crds", "-o", "jsonpath={.items[*].metadata.uid}")
}

func (s *suite) refuseUpstream() {
	const upstream = "testdata/upstream-crd.yaml"
	s.kubectl("create", "-f", upstream)
	before := s.crds()
	// The flag is what Helm's own refusal would lead a user to.
	complaint := s.refused("helm", s.helm("install", chart, "--take-ownership")...)
	assert.Contains(s.t, complaint, "machines.cluster.x-k8s.io")
	assert.Contains(s.t, complaint, "Two operators must never drive one cluster")
	assert.Equal(s.t, before, s.crds())
	assert.Empty(s.t, s.kubectl("get", "deployments", "-n", release, "-o", "name"))
	s.kubectl("delete", "-f", upstream)
}

// install installs what passes for an earlier release, so that there is a CRD to upgrade.
func (s *suite) install() {
	outdated := filepath.Join(s.home, "outdated")
	require.NoError(s.t, os.CopyFS(outdated, os.DirFS(chart)))
	path := filepath.Join(outdated, "definitions/cluster.x-k8s.io_machinepools.yaml")
	text, err := os.ReadFile(path)
	require.NoError(s.t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(s.t, yaml.Unmarshal(text, &crd))
	for _, version := range crd.Spec.Versions {
		delete(version.Schema.OpenAPIV3Schema.Properties["spec"].Properties, newField)
	}
	text, err = yaml.Marshal(crd)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(path, text, 0o600))

	s.run("helm", s.helm("install", outdated, "--wait")...)
	assert.Len(s.t, s.pods(), 2)
	s.awaitLeader()
}

// passPodSecurity also has the API server judge what only a cluster of containers runs.
func (s *suite) passPodSecurity() {
	admit := func(spec corev1.PodSpec) error {
		_, err := s.kube.CoreV1().Pods(release).Create(s.ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "dry"}, Spec: spec},
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	render := func(more ...string) corev1.PodSpec {
		var deployment appsv1.Deployment
		text := s.run("helm", s.helm("template", chart, append(more, "--show-only", "templates/deployment.yaml")...)...)
		require.NoError(s.t, yaml.UnmarshalStrict([]byte(text), &deployment))
		return deployment.Spec.Template.Spec
	}
	spec := render()
	assert.NoError(s.t, admit(spec))
	spec.SecurityContext = nil
	assert.ErrorContains(s.t, admit(spec), `violates PodSecurity "restricted`)

	spec = render("-f", relayValues)
	assert.Len(s.t, spec.Containers, 2)
	assert.NoError(s.t, admit(spec))
	s.kubectl("apply", "--dry-run=server", "-f", relayVolume)
}

func (s *suite) upgradeChart() {
	schema := func() string {
		return s.kubectl("get", "crd", "machinepools.cluster.x-k8s.io", "-o",
			"jsonpath={.spec.versions[*].schema.openAPIV3Schema.properties.spec.properties."+newField+".type}")
	}
	require.Empty(s.t, schema())
	s.withoutAzureWrites(func() {
		old := s.pods()
		s.whileWebhooksAnswer(func() {
			s.run("helm", s.helm("upgrade", chart, "--wait", "--set", `settings.service\.workers=10`)...)
			s.awaitGone(old)
		})
		s.awaitLeader(old...)
	})
	assert.Equal(s.t, "array array", schema())
	s.assertWebhooksWork()
}

func (s *suite) reinstall() {
	objects := func() string {
		return s.shop("get", "clusters,azureclusters,azuremachines,machinepools,azuremachinepools,machinedeployments,machinesets,machines,mysqlservers,mysqlfirewallrules,secrets",
			"-o", `jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.uid} {.metadata.deletionTimestamp}{"\n"}{end}`)
	}
	crds, before, resources := s.crds(), objects(), s.resources("")
	s.withoutAzureWrites(func() {
		old := s.pods()
		// Helm takes their ServiceAccount while they still run.
		s.logs.dismiss(old...)
		s.run("helm", "uninstall", release, "-n", release, "--wait")
		s.awaitGone(old)
		assert.Equal(s.t, crds, s.crds())
		assert.Equal(s.t, before, objects())
		assert.Contains(s.t, s.run("azure-operator", "status", "demo", "-n", tenant), "Cluster/demo")

		s.run("helm", s.helm("install", chart, "--wait")...)
		s.awaitLeader(old...)
	})
	assert.Equal(s.t, before, objects())
	assert.ElementsMatch(s.t, resources, s.resources(""))
	s.assertWebhooksWork()
}

func (s *suite) awaitGone(pods []string) {
	s.t.Helper()
	s.await(func() error {
		return unless(!slices.ContainsFunc(s.pods(), func(pod string) bool { return slices.Contains(pods, pod) }), "one of %s is still there", pods)
	})
}

func (s *suite) assertWebhooksWork() {
	s.t.Helper()
	assert.Contains(s.t, s.refused("kubectl", "apply", "-n", tenant, "-f", unsupported), "spec.availabilityGates")
	assert.Equal(s.t, "infrastructure.cluster.x-k8s.io/v1beta1",
		s.shop("get", "clusters.v1beta1.cluster.x-k8s.io", "demo", "-o", "jsonpath={.spec.infrastructureRef.apiVersion}"))
}

// withoutAzureWrites replaces the leader, and checks that the new one reconciles each object without writing to Azure.
func (s *suite) withoutAzureWrites(replaceLeader func()) {
	s.t.Helper()
	before := len(s.writes())
	replaceLeader()

	// Ending a pause causes a full reconcile that can be awaited, which an idle object does not show.
	const inAzure = "azureclusters,azuremachines,azuremachinepools,machinedeployments,resourcegroups,mysqlservers,mysqlfirewallrules"
	s.shop("annotate", inAzure, "--all", clusterv1.PausedAnnotation+"=")
	s.waitFor("condition=Paused", inAzure, "--all")
	s.shop("annotate", inAzure, "--all", clusterv1.PausedAnnotation+"-")
	s.waitFor("condition=Paused=False", inAzure, "--all")
	s.waitFor("condition=Ready", inAzure, "--all")
	s.awaitReady()
	assert.Empty(s.t, s.writes()[before:])
}
