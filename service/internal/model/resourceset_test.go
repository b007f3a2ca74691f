package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func TestASetSelectsByLabelsInItsNamespaceAndNothingWithoutAny(t *testing.T) {
	set, labels := &addonsv1.ClusterResourceSet{}, map[string]string{"cni": "calico"}
	assert.False(t, model.SetSelects(set, &metav1.ObjectMeta{Labels: labels}))

	set.Spec.ClusterSelector.MatchLabels = labels
	assert.True(t, model.SetSelects(set, &metav1.ObjectMeta{Labels: labels}))
	assert.False(t, model.SetSelects(set, &metav1.ObjectMeta{}))
	assert.False(t, model.SetSelects(set, &metav1.ObjectMeta{Namespace: "other", Labels: labels}))

	set.Spec.ClusterSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "cni", Operator: "Like"}}
	_, err := model.NewResourceSet(set)
	assert.ErrorContains(t, err, "spec.clusterSelector")
}
