package controller

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func commonWith(objects ...client.Object) *common {
	kube := fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(objects...).
		WithIndex(&clusterv1.MachinePool{}, byCluster.name, byCluster.values).WithIndex(&clusterv1.MachineDeployment{}, byCluster.name, byCluster.values).Build()
	return &common{deps: &scope.Deps{Client: kube, Live: kube}}
}

func deploymentAged(name string, created int64) *clusterv1.MachineDeployment {
	md := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)}}
	md.Spec.ClusterName = "demo"
	md.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: expv1.GroupVersion.Group, Kind: model.KindMachineTemplate}
	return md
}

func admit(t *testing.T, r *common, obj, owner client.Object) error {
	p := &scope.NodeGroup{Base: scope.Base{Object: obj}, Owner: owner}
	require.NoError(t, r.deps.Load(t.Context(), p))
	return r.admitGroup(t.Context(), p)
}

func TestOnlyTheYoungestGroupPastTheLimitStalls(t *testing.T) {
	var groups []client.Object
	for i := range model.MaxPools {
		pool := &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pool", i), CreationTimestamp: metav1.Unix(int64(1+i), 0)}}
		pool.Spec.ClusterName = "demo"
		pool.Spec.Template.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: expv1.GroupVersion.Group, Kind: model.KindAzureMachinePool}
		groups = append(groups, pool)
	}
	last := deploymentAged("last", 1000)
	r := commonWith(append(groups, last)...)

	assert.NoError(t, admit(t, r, &expv1.AzureMachinePool{}, groups[model.MaxPools-1]))
	assert.ErrorContains(t, admit(t, r, last, last), "the limit is 100")
	model.WriteAnnotation(last, model.PlacementAnnotation, model.Placement{Object: "/last"})
	assert.NoError(t, admit(t, r, last, last), "one that has begun")
}

func TestOfAPoolAndAMachineDeploymentWithOneNameTheYoungerStalls(t *testing.T) {
	md, pool := deploymentAged("workers", 2), &expv1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Name: "workers", CreationTimestamp: metav1.Unix(1, 0)}}
	r := commonWith(md, pool)

	assert.NoError(t, admit(t, r, pool, &clusterv1.MachinePool{}))
	assert.Equal(t, reason.NameInUse, reason.Of(admit(t, r, md, md)))
}
