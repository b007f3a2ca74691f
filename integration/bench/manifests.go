package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pools, nodesPerPool = 3, 3
	perSubscription     = 250
	// coreQuota leaves room for replacements. The clusters of a subscription use 10,000.
	coreQuota = 12_000
	// mostClusters is how many VNets of the default size the default range holds beside pods and Services.
	mostClusters = 3500
	// version is one that the previous release supports too.
	version  = "v1.35.4"
	vmSize   = "Standard_D4s_v5"
	location = "westeurope"
)

// apply creates clusters named <prefix><number>, each in a namespace of its own.
func (r *rig) apply(ctx context.Context, prefix string, n int, subscription func(i int) string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range n {
		objects := r.manifests(fmt.Sprintf("%s%04d", prefix, i), subscription(i))
		group.Go(func() error {
			for _, obj := range objects {
				if err := r.kube.Create(ctx, obj); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// filling returns a function that fills one new subscription after another.
func (r *rig) filling() func(i int) string {
	var subscription string
	return func(i int) string {
		if i%perSubscription == 0 {
			subscription = r.sim.AddSubscription()
			r.sim.SetCoreQuota(subscription, coreQuota)
		}
		return subscription
	}
}

func (o options) manifests(name, subscription string) []client.Object {
	named := func(suffix string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: name, Name: name + suffix} }
	ref := func(kind, suffix string) clusterv1.ContractVersionedObjectReference {
		return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name + suffix}
	}
	disk := infrav1.OSDisk{OSType: "Linux", DiskSizeGB: new(int32(64))}

	infra := &infrav1.AzureCluster{ObjectMeta: named("")}
	infra.Spec.Location, infra.Spec.SubscriptionID = location, subscription
	masters := &infrav1.AzureMachine{ObjectMeta: named("-master-0"), Spec: infrav1.AzureMachineSpec{VMSize: vmSize, OSDisk: disk}}
	masters.Annotations = map[string]string{"azure-operator.dev/kubernetes-version": version}
	cluster := &clusterv1.Cluster{ObjectMeta: named(""), Spec: clusterv1.ClusterSpec{InfrastructureRef: ref("AzureCluster", "")}}
	if o.backupSchedule != "" {
		cluster.Annotations = map[string]string{"azure-operator.dev/backup-schedule": o.backupSchedule}
	}
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, cluster, infra, masters}
	for i := range pools {
		suffix := fmt.Sprint("-pool", i)
		objects = append(objects,
			&clusterv1.MachinePool{ObjectMeta: named(suffix), Spec: clusterv1.MachinePoolSpec{
				ClusterName: name, Replicas: new(int32(nodesPerPool)),
				Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
					ClusterName: name, Version: version, Bootstrap: clusterv1.Bootstrap{DataSecretName: new("")},
					InfrastructureRef: ref("AzureMachinePool", suffix),
				}},
			}},
			&expv1.AzureMachinePool{ObjectMeta: named(suffix), Spec: expv1.AzureMachinePoolSpec{
				Location: location, Template: expv1.AzureMachinePoolMachineTemplate{VMSize: vmSize, OSDisk: disk},
			}},
		)
	}
	return objects
}
