package adoption_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/integration/internal/capz"
)

// movedClass is paused, as clusterctl writes it.
const movedClass = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, uid: 7c1f0a52-0000-4000-8000-000000000001, annotations: {cluster.x-k8s.io/paused: ""}}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: standard}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: standard}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard-master}
  workers:
    machineDeployments:
      - class: general
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: standard-worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: standard-worker}
`

// deriveClass adds the class that would have given upstream's objects, and marks those as its topology controller does.
func (c *cluster) deriveClass(version string) {
	t, class := c.T, &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(movedClass), class))
	class.SetNamespace(c.Namespace)
	c.upstream.Objects = append(c.upstream.Objects, class)

	owned := func(kind, name string) *unstructured.Unstructured {
		obj := c.upstream.Object(kind, name)
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{clusterv1.ClusterNameLabel: "demo", clusterv1.ClusterTopologyOwnedLabel: ""}))
		return obj
	}
	addTemplate := func(of *unstructured.Unstructured, name string, spec any) {
		template := &unstructured.Unstructured{Object: map[string]any{"apiVersion": of.GetAPIVersion(), "kind": strings.TrimSuffix(of.GetKind(), "Template") + "Template", "spec": spec}}
		template.SetNamespace(c.Namespace)
		template.SetName(name)
		template.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: class.GetAPIVersion(), Kind: class.GetKind(), Name: class.GetName(), UID: class.GetUID()}})
		c.upstream.Objects = append(c.upstream.Objects, template)
	}
	for _, copied := range [][3]string{
		{"AzureMachineTemplate", "demo-control-plane", "standard-master"}, {"AzureMachineTemplate", "demo-md-0", "standard-worker"}, {"KubeadmConfigTemplate", "demo-md-0", "standard-worker"},
	} {
		obj := owned(copied[0], copied[1])
		addTemplate(obj, copied[2], obj.Object["spec"])
	}
	asTemplate := func(obj *unstructured.Unstructured, paths ...string) {
		spec := map[string]any{}
		for _, path := range paths {
			value, _, _ := unstructured.NestedFieldCopy(obj.Object, strings.Split(path, ".")...)
			require.NoError(t, unstructured.SetNestedField(spec, value, strings.Split("template."+path, ".")...))
		}
		addTemplate(obj, "standard", spec)
	}
	asTemplate(owned("AzureCluster", "demo"), "spec.location", "spec.subscriptionID", "spec.identityRef", "spec.networkSpec.vnet.cidrBlocks")
	asTemplate(owned("KubeadmControlPlane", "demo-control-plane"), "spec.kubeadmConfigSpec", "spec.rollout")

	deployment := owned("MachineDeployment", "demo-md-0")
	deployment.SetLabels(labels.Merge(deployment.GetLabels(), labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: "workers"}))
	deployment.SetFinalizers(append(deployment.GetFinalizers(), clusterv1.MachineDeploymentTopologyFinalizer))
	require.NoError(t, unstructured.SetNestedField(owned("Cluster", "demo").Object, map[string]any{
		"classRef": map[string]any{"name": "standard"}, "version": version, "controlPlane": map[string]any{"replicas": int64(1)},
		"workers": map[string]any{"machineDeployments": []any{map[string]any{"name": "workers", "class": "general", "replicas": int64(1)}}},
	}, "spec", "topology"))
	c.writeFolder()
}

func TestAClusterOfAClassIsAdoptedWithTagsAloneAndThenFollowsIt(t *testing.T) {
	c := newCluster(t, capz.Options{Workers: 1, Version: "v1.35.4"})
	c.deriveClass("v1.35.4")
	azure, nodes := c.snapshot(), c.nodes()
	planned := c.plan()
	assert.Empty(t, planned.Machines)
	assert.Empty(t, append(planned.Problems, planned.Waits...))

	c.followUpTo(stepAdopt, "azure-operator wait")
	c.wait()
	assert.Equal(t, azure, c.snapshot())
	assert.Equal(t, nodes, c.nodes())
	for _, write := range c.AzureWrites() {
		assert.True(t, strings.HasPrefix(write, "PATCH "), write)
	}

	template := &controlplanev1.KubeadmControlPlaneTemplate{ObjectMeta: named("standard")}
	c.Edit(c.cluster, func() { c.cluster.Spec.Paused = new(true) })
	c.Edit(template, func() { template.Spec.Template.Spec.KubeadmConfigSpec.Verbosity = nil })
	c.Edit(c.cluster, func() { c.cluster.Spec.Paused, c.cluster.Spec.Topology.Version = nil, "v1.36.3" })
	c.wait()
	upgraded := c.Nodes("demo")
	require.Len(t, upgraded, 2)
	for _, node := range upgraded {
		assert.Equal(t, "v1.36.3", node.Status.NodeInfo.KubeletVersion, node.Name)
	}
	require.NoError(t, c.Refresh(c.controlPlane))
	assert.Nil(t, c.controlPlane.Spec.KubeadmConfigSpec.Verbosity, "a field that leaves the class leaves the object that kubectl created")
	c.delete()
}
