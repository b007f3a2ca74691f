package upstream

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestWhichClustersAreChecked(t *testing.T) {
	at := model.Placement{Object: "default/demo", Cluster: "demo", SubscriptionID: "s", ResourceGroup: "demo"}
	elsewhere, copied := at, at
	elsewhere.ResourceGroup, copied.Object = "other", "default/original"
	for name, tc := range map[string]struct {
		recorded *model.Placement
		checked  bool
	}{
		"a new one is":                            {nil, true},
		"one that we have placed there is not":    {&at, false},
		"one that moves to another group is":      {&elsewhere, true},
		"a copy of another cluster's manifest is": {&copied, true},
	} {
		t.Run(name, func(t *testing.T) {
			obj := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo"}}
			if tc.recorded != nil {
				model.WriteAnnotation(obj, model.PlacementAnnotation, tc.recorded)
			}
			assert.Equal(t, tc.checked, needsCheck(obj, at))
		})
	}
}

func TestEvidenceOnTheAzureCluster(t *testing.T) {
	for name, tc := range map[string]struct {
		finalizer string
		condition clusterv1beta1.ConditionType
		want      string
	}{
		"our finalizer and condition are none": {model.Finalizer, "Ready", ""},
		"upstream's finalizer is":              {"azurecluster.infrastructure.cluster.x-k8s.io", "Ready", "the AzureCluster has the finalizer azurecluster.infrastructure.cluster.x-k8s.io"},
		"upstream's condition is":              {model.Finalizer, "ResourceGroupReady", "the AzureCluster has the condition ResourceGroupReady"},
	} {
		t.Run(name, func(t *testing.T) {
			obj := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{tc.finalizer}}}
			obj.Status.Conditions = clusterv1beta1.Conditions{{Type: tc.condition}}
			assert.Equal(t, tc.want, onAzureCluster(obj))
		})
	}
}

func TestEvidenceOnTheCA(t *testing.T) {
	for name, tc := range map[string]struct {
		owner             string
		controller, found bool
	}{
		"a KubeadmControlPlane as its controller is":  {"KubeadmControlPlane", true, true},
		"a KubeadmConfig as its controller is":        {"KubeadmConfig", true, true},
		"an owner that is not its controller is none": {"KubeadmControlPlane", false, false},
		"a user's secret manager is none":             {"ExternalSecret", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			ca := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: tc.owner, Controller: &tc.controller}}}}
			assert.Equal(t, tc.found, onCA(ca) != "")
		})
	}
}

func TestEvidenceInAzure(t *testing.T) {
	const prefix = "sigs.k8s.io_cluster-api-provider-azure_cluster_"
	for name, tc := range map[string]struct {
		tags  map[string]string
		found bool
	}{
		"upstream's tag for this cluster is, in any case": {map[string]string{prefix + "Demo": "Owned"}, true},
		"its tag for another cluster is none":             {map[string]string{prefix + "other": "owned"}, false},
		"its tag for a shared resource is none":           {map[string]string{prefix + "demo": "shared"}, false},
		"its tag on a resource of ours is none":           {map[string]string{prefix + "demo": "owned", model.TagPrefix + "installation": "test"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.found, inTags([]*azure.Resource{{}, {Tags: tc.tags}}, "demo") != "")
		})
	}
}
