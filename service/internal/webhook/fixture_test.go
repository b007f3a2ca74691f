package webhook

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

var settings = model.Settings{
	Cloud: "AzurePublicCloud", SubscriptionID: "00000000-0000-0000-0000-000000000001", IPAM: model.IPAM{VNetPrefix: 20, SubnetPrefix: 24},
}

const others = `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: demo}
spec:
  version: v1.34.3
  machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: demo}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: demo}
spec: {template: {spec: {vmSize: Standard_D4s_v5, osDisk: {osType: Linux}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: demo}
spec: {preKubeadmCommands: [date]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: demo-md}
spec:
  clusterName: demo
  replicas: 2
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: demo}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: demo}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: demo}
spec: {template: {spec: {preKubeadmCommands: [date]}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: demo}
spec: {clusterName: demo, selector: {matchLabels: {pool: a}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: demo}
spec:
  type: ServicePrincipal
  tenantID: 00000000-0000-0000-0000-000000000002
  clientID: 00000000-0000-0000-0000-000000000003
  clientSecret: {name: demo}
---
apiVersion: azure.microsoft.com/v1alpha1
kind: MySQLDatabase
metadata: {name: orders}
spec: {resourceGroup: shop-data, server: shop-db}
`

// objects holds one manifest of each kind.
type objects map[string]*unstructured.Unstructured

// manifests returns the manual's examples and the other kinds, as the API server would pass them on.
func manifests(t *testing.T) objects {
	t.Helper()
	text := others
	for _, file := range []string{"cluster.yaml", "database.yaml"} {
		content, err := os.ReadFile("../../../docs/examples/" + file)
		require.NoError(t, err)
		text += "\n---\n" + string(content)
	}
	all := objects{}
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		obj.SetNamespace("default")
		all[obj.GetKind()] = obj
	}
	all.patch(t, "AzureCluster", `spec: {controlPlaneEnabled: true}`)
	return all
}

// running returns the manifests with what the operator has written by the time that all is Ready.
func running(t *testing.T) objects {
	t.Helper()
	all := manifests(t)
	all.patch(t, "AzureCluster", `
spec:
  networkSpec:
    vnet: {name: demo-vnet, cidrBlocks: [10.0.0.0/20]}
    subnets: [{name: demo-controlplane-subnet, role: control-plane, cidrBlocks: [10.0.0.0/24]}]
status: {ready: true}`)
	cluster, err := model.NewCluster(settings, typed[*clusterv1.Cluster](t, all["Cluster"]), typed[*infrav1.AzureCluster](t, all["AzureCluster"]))
	require.NoError(t, err)
	masters, mastersErr := model.NewMasters(cluster, typed[*infrav1.AzureMachine](t, all["AzureMachine"]))
	pool, poolErr := model.NewPool(cluster, typed[*clusterv1.MachinePool](t, all["MachinePool"]), typed[*expv1.AzureMachinePool](t, all["AzureMachinePool"]))
	group, groupErr := model.NewResourceGroup(settings, typed[*azurev1.ResourceGroup](t, all["ResourceGroup"]))
	server, serverErr := model.NewServer(settings, typed[*azurev1.MySQLServer](t, all["MySQLServer"]))
	deployment, deploymentErr := model.NewMachineDeployment(cluster,
		typed[*clusterv1.MachineDeployment](t, all["MachineDeployment"]), typed[*infrav1.AzureMachineTemplate](t, all["AzureMachineTemplate"]))
	require.NoError(t, errors.Join(mastersErr, poolErr, deploymentErr, groupErr, serverErr))
	for kind, placement := range map[string]model.Placement{
		"AzureCluster": cluster.Placement, "AzureMachine": masters.Placement, "AzureMachinePool": pool.Placement,
		"MachineDeployment": deployment.Placement, "ResourceGroup": group, "MySQLServer": server.Placement,
	} {
		var records metav1.ObjectMeta
		model.WriteAnnotation(&records, model.PlacementAnnotation, placement)
		model.WriteAnnotation(&records, model.Prefix+"claims", []model.ID{cluster.Network.ControlPlane.ID})
		for key, value := range records.Annotations {
			require.NoError(t, unstructured.SetNestedField(all[kind].Object, value, "metadata", "annotations", key))
		}
	}
	all.patch(t, "Cluster", `metadata: {uid: c}`)
	all.patch(t, "MachinePool", `{metadata: {uid: p}, spec: {failureDomains: ["1", "2"]}}`)
	all.patch(t, "KubeadmControlPlane", `metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: c}]}`)
	all.patch(t, "AzureMachine", `metadata: {annotations: {azure-operator.dev/running-version: v1.34.3}}`)
	all.patch(t, "AzureMachinePool", `
metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-workers, uid: p}]}
status: {ready: true}`)
	all.patch(t, "MySQLServer", `{spec: {serverVersion: "8.0"}, status: {provisioned: true}}`)
	return all
}

func (all objects) patch(t *testing.T, kind, patch string) { all[kind] = patched(t, all[kind], patch) }

func (all objects) reader(t *testing.T, more ...client.Object) client.Reader {
	for _, obj := range all {
		more = append(more, typed[client.Object](t, obj))
	}
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(more...).Build()
}

// patched returns a copy of obj with a merge patch, written in YAML, applied.
func patched(t *testing.T, obj *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	t.Helper()
	original, err := obj.MarshalJSON()
	require.NoError(t, err)
	change, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(t, err)
	merged, err := jsonpatch.MergePatch(original, change)
	require.NoError(t, err)
	obj, err = parse(merged)
	require.NoError(t, err)
	return obj
}

func typed[O client.Object](t *testing.T, obj *unstructured.Unstructured) O {
	t.Helper()
	decoded, err := decode(obj)
	require.NoError(t, err)
	return decoded.(O)
}

// assertVerdict expects no error if want is empty, and else a refusal with one cause, whose "field: message" matches want.
func assertVerdict(t *testing.T, want string, err error) {
	t.Helper()
	if want == "" {
		assert.NoError(t, err)
		return
	}
	require.True(t, apierrors.IsInvalid(err), "want a refusal, got %v", err)
	causes := err.(apierrors.APIStatus).Status().Details.Causes
	require.Len(t, causes, 1)
	assert.Regexp(t, "^"+want, causes[0].Field+": "+causes[0].Message)
}
