package adoption_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// The guide's blocks of commands, in order.
const (
	_ = iota // The variables, which the test sets.
	_        // clusterctl, for which capz stands in.
	stepPlan
	stepStopUpstream
	stepAdopt
	stepGoBack
	stepRemoveOld
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

func (c *cluster) commands(step int) string {
	guide, err := os.ReadFile("../../docs/moving-in.md")
	require.NoError(c.T, err)
	return shellBlock.FindAllStringSubmatch(string(guide), -1)[step][1]
}

// oldNamespace stands in for the old management cluster. No operator watches it.
func (c *cluster) oldNamespace() string { return c.Namespace + "-old" }

// shell runs commands as a user would, and returns what they print.
func (c *cluster) shell(commands string) (string, error) {
	variables := fmt.Sprintf("namespace=%s cluster=demo old='kubectl -n %s' new='kubectl -n %[1]s'\n", c.Namespace, c.oldNamespace())
	cmd := exec.CommandContext(c.T.Context(), "sh", "-ec", variables+commands)
	cmd.Dir, cmd.Env = c.dir, append(c.Environment(), "PATH="+os.Getenv("KUBEBUILDER_ASSETS")+":"+os.Getenv("PATH"), "HOME="+c.dir)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c *cluster) run(commands string) string {
	c.T.Helper()
	out, err := c.shell(commands)
	require.NoError(c.T, err, out)
	return out
}

func (c *cluster) follow(step int) string { c.T.Helper(); return c.run(c.commands(step)) }

// followUpTo runs the commands of a step that come before the one with the text.
func (c *cluster) followUpTo(step int, text string) {
	c.T.Helper()
	before, _, found := strings.Cut(c.commands(step), text)
	require.True(c.T, found, text)
	c.run(before[:strings.LastIndexByte(before, '\n')+1])
}

// createOldObjects puts upstream's objects into the oldNamespace, with owners that exist.
func (c *cluster) createOldObjects() {
	c.T.Helper()
	c.run("kubectl create namespace " + c.oldNamespace())
	uids := map[types.UID]types.UID{}
	for _, original := range c.upstream.Objects {
		c.defineKind(original)
		obj := original.DeepCopy()
		obj.SetNamespace(c.oldNamespace())
		obj.SetResourceVersion("")
		owners := obj.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		obj.SetOwnerReferences(owners)
		unstructured.RemoveNestedField(obj.Object, "spec", "paused")
		c.Await(func() error { return c.Admin.Create(c.T.Context(), obj) })
		uids[original.GetUID()] = obj.GetUID()
	}
}

// defineKind gives the kinds that only upstream has a CRD without a schema.
func (c *cluster) defineKind(obj *unstructured.Unstructured) {
	kind := obj.GroupVersionKind()
	if !strings.HasSuffix(kind.Group, ".azure.com") && kind.Kind != "AzureMachinePoolMachine" {
		return
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	require.NoError(c.T, client.IgnoreAlreadyExists(c.Admin.Create(c.T.Context(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: named(plural.Resource + "." + kind.Group),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: plural.Resource, Kind: kind.Kind},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: kind.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}}},
		},
	})))
}

func TestTheGuideAdoptsAClusterWithTagsAlone(t *testing.T) {
	// The only one of these that `make test` runs.
	c := build(world.New(t, capz.WorkloadIdentity, world.WithWebhooks), capz.Options{Masters: 3, Workers: 2, PoolWorkers: 2})
	azure, nodes := c.snapshot(), c.nodes()
	plan, _ := c.shell(c.commands(stepPlan))
	assert.Contains(t, plan, "No machine is replaced, and no API goes down.")
	assert.Regexp(t, `virtualNetworks/demo-vnet +gets the operator's tags`, plan)
	assert.Contains(t, plan, "it is paused, and the plan is for when it is not")
	planned := c.plan()
	assert.Empty(t, planned.Machines)
	assert.Empty(t, append(planned.Problems, planned.Waits...))

	c.createOldObjects()
	c.follow(stepStopUpstream)
	assert.Equal(t, "skip", c.run(`$old get virtualnetworks.network.azure.com demo-vnet -o jsonpath='{.metadata.annotations.serviceoperator\.azure\.com/reconcile-policy}'`))
	c.follow(stepAdopt)

	assert.Equal(t, azure, c.snapshot())
	assert.Equal(t, nodes, c.nodes())
	var written, inPlan []string
	for _, write := range c.AzureWrites() {
		id, patch := strings.CutPrefix(write, "PATCH ")
		assert.True(t, patch, write)
		written = append(written, strings.ToLower(id))
	}
	for _, r := range planned.Resources {
		inPlan = append(inPlan, strings.ToLower(r.ID))
	}
	assert.ElementsMatch(t, inPlan, written)
	c.assertObjectsAreOurs(nodes)

	writes := len(c.AzureWrites()) + len(c.KubeWrites())
	c.Restart()
	c.AwaitReads(3, "/virtualMachines")
	assert.Equal(t, writes, len(c.AzureWrites())+len(c.KubeWrites()), "nothing is written at rest")

	c.follow(stepRemoveOld)
	c.Await(func() error {
		left := c.run("$old get clusters,azureclusters,machines,azuremachines,machinepools,virtualnetworks.network.azure.com -o name")
		return world.Unless(left == "", "the old management cluster has %s", left)
	})
	c.delete()
}

func (c *cluster) assertObjectsAreOurs(nodes map[string]types.UID) {
	t := c.T
	var machines []string
	for _, m := range c.Machines(nil) {
		machines = append(machines, m.Status.NodeRef.Name)
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(nodes)), machines)
	assert.Equal(t, "azuremachine.infrastructure.cluster.x-k8s.io/demo-master-0\nkubeadmconfig.bootstrap.cluster.x-k8s.io/demo-mp-0\n", c.run("$new get azuremachines,kubeadmconfigs -o name"))
	assert.NotContains(t, c.run("$new get cluster-api,azureclusteridentities -o jsonpath='{..finalizers}'"), "x-k8s.io")
	for _, name := range []string{"demo-ca", "demo-etcd", "demo-proxy", "demo-sa", "demo-kubeconfig"} {
		data, _, _ := unstructured.NestedStringMap(c.upstream.Object("Secret", name).Object, "data")
		for key, value := range data {
			assert.True(t, value == base64.StdEncoding.EncodeToString(c.Secret(name).Data[key]), "%s has another %s", name, key)
		}
	}
}

// plan is the part of the command's JSON that these tests read.
type plan struct {
	Resources       []struct{ Action, ID string }
	Machines        []struct{ Action, Name, Why string }
	Waits, Problems []struct{ Object, Reason, Message string }
}

func (c *cluster) plan() (p plan) {
	c.T.Helper()
	out, _ := c.shell(strings.TrimSpace(c.commands(stepPlan)) + " -o json 2>/dev/null")
	require.NoError(c.T, json.Unmarshal([]byte(out), &p), out)
	return p
}

func TestGoingBackLeavesAzureAsUpstreamLeftIt(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, PoolWorkers: 1})
	azure, nodes := c.snapshot(), c.nodes()
	planned := c.plan()
	assert.Empty(t, append(planned.Problems, planned.Waits...), "a single master")
	c.createOldObjects()
	c.follow(stepStopUpstream)
	c.follow(stepAdopt)
	c.follow(stepGoBack)
	c.AwaitGone(c.infra, c.masters, c.deployment, c.pool)
	assert.Equal(t, azure, c.snapshot())
	assert.Equal(t, nodes, c.nodes())
	assert.Equal(t, "false", c.run("$old get cluster demo -o jsonpath='{.spec.paused}'"))

	c.follow(stepRemoveOld)
	assert.NotEmpty(t, c.run("$old get machines -o name"), "the objects of a Cluster that is not paused stay")
}
