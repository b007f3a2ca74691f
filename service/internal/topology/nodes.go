package topology

import (
	"context"
	"fmt"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// poolNodes takes the place of Cluster API's connections to workload clusters, from which it would read only
// the versions of a MachinePool's nodes. The AzureMachinePools have those, also while a cluster does not answer.
type poolNodes struct {
	clustercache.ClusterCache

	management client.Reader
}

func (n poolNodes) GetReader(ctx context.Context, cluster client.ObjectKey) (client.Reader, error) {
	return n.GetClient(ctx, cluster)
}

func (n poolNodes) GetClient(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
	var pools expv1.AzureMachinePoolList
	if err := n.management.List(ctx, &pools, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return nil, microerror.Mask(err)
	}
	nodes := nodeVersions{byName: map[string]string{}}
	for _, pool := range pools.Items {
		for _, instance := range pool.Status.Instances {
			nodes.byName[instance.InstanceName] = instance.Version
		}
	}
	return nodes, nil
}

func (poolNodes) GetClusterSource(string, func(context.Context, client.Object) []reconcile.Request, ...clustercache.GetClusterSourceOption) source.Source {
	return source.Func(func(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error { return nil })
}

type nodeVersions struct {
	client.Client

	byName map[string]string
}

// Get gives no version to a node that has just gone, so its pool counts as upgrading until the MachinePool's status follows.
func (n nodeVersions) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	node, ok := obj.(*corev1.Node)
	if !ok {
		return fmt.Errorf("cannot read a %T of a workload cluster", obj)
	}
	node.Name, node.Status.NodeInfo.KubeletVersion = key.Name, n.byName[key.Name]
	return nil
}
