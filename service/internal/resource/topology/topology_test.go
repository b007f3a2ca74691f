package topology

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func TestAClassIsUsedOnlyIfItIsSharedSupportedAndNotHeldBack(t *testing.T) {
	const spec = `
spec:
  infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: a}}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: a}
    machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: a}}
`
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}}
	for more, want := range map[string]reason.Reason{
		"metadata: {namespace: shop}":     "",
		"metadata: {namespace: platform}": reason.NotShared,
		"metadata: {namespace: platform, annotations: {azure-operator.dev/shared-with: shopping}}":       reason.NotShared,
		"metadata: {namespace: platform, annotations: {azure-operator.dev/shared-with: '*'}}":            "",
		"metadata: {namespace: shop, annotations: {cluster.x-k8s.io/paused: ''}}":                        "",
		"metadata: {namespace: shop, generation: 2, annotations: {cluster.x-k8s.io/paused: ''}}":         "WaitingForClusterClass",
		"  patches: [{name: a, external: {generatePatchesExtension: a.b}}]\nmetadata: {namespace: shop}": reason.InvalidSpec,
	} {
		var class clusterv1.ClusterClass
		assert.NoError(t, yaml.UnmarshalStrict([]byte(spec+more), &class))
		assert.Equal(t, want, reason.Of(checkClass(cluster, &class)), more)
	}
}
