package controller

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestOnlyTheYoungestPoolPastTheLimitStalls(t *testing.T) {
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).
		WithIndex(&clusterv1.MachinePool{}, byCluster.name, func(obj client.Object) []string { return []string{byCluster.value(obj)} })
	pools := make([]*clusterv1.MachinePool, model.MaxPools+1)
	for i := range pools {
		pool := &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pool", i), CreationTimestamp: metav1.Unix(int64(1+i), 0)}}
		pool.Spec.ClusterName = "demo"
		pool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: expv1.GroupVersion.Group, Kind: model.KindAzureMachinePool}
		pools[i] = pool
		kube.WithObjects(pool)
	}
	s, infra := &common{deps: &scope.Deps{Client: kube.Build()}}, &expv1.AzureMachinePool{}

	assert.NoError(t, s.roomForPool(t.Context(), pools[model.MaxPools-1], infra))
	assert.ErrorContains(t, s.roomForPool(t.Context(), pools[model.MaxPools], infra), "the limit is 100")
	model.WriteAnnotation(infra, model.PlacementAnnotation, model.Placement{Object: "/"})
	assert.NoError(t, s.roomForPool(t.Context(), pools[model.MaxPools], infra), "one that has begun")
}
