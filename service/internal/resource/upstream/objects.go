package upstream

import (
	"cmp"
	"context"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// objects are those of one cluster in the management cluster.
type objects struct {
	deps    *scope.Deps
	cluster client.ObjectKey
}

// Release returns the resource that lets a Cluster go that was not adopted, or whose files were applied again.
// Its deletion would wait for upstream's finalizers for ever. Nothing in Azure depends on those.
func Release(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	return chain.NewResource("upstream", nil, func(ctx context.Context, p *scope.Cluster) error {
		if !model.HasUpstreamFinalizer(p.Object) && !model.Adopts(p.Object) {
			return nil
		}
		o := objects{deps, client.ObjectKeyFromObject(p.Object)}
		if err := cmp.Or(o.deleteObsolete(ctx), o.dropFinalizers(ctx)); err != nil {
			return err
		}
		return dropFinalizers(ctx, deps, p.Object)
	})
}

// list returns those with the cluster's label, as the API server has them.
func (o objects) list(ctx context.Context, lists ...client.ObjectList) ([]client.Object, error) {
	for _, list := range lists {
		if err := o.deps.Live.List(ctx, list, client.InNamespace(o.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: o.cluster.Name}); err != nil {
			return nil, microerror.Mask(err)
		}
	}
	return scope.Items(lists...), nil
}

// machines returns the Machines that the operator did not make.
func (o objects) machines(ctx context.Context) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	_, err := o.list(ctx, &list)
	return slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return m.Labels[machine.KindLabel] != "" }), err
}

// deleteObsolete deletes what upstream keeps for single machines and for revisions, and its bootstrap data, in which the
// masters' have the CAs' keys. One of its Machines that the garbage collector has deleted would pass for a request to replace its VM.
func (o objects) deleteObsolete(ctx context.Context) error {
	var configs bootstrapv1.KubeadmConfigList
	// The Secrets are found through the KubeadmConfigs, and so go first.
	all, err := o.list(ctx, &corev1.SecretList{}, &clusterv1.MachineSetList{}, &clusterv1.MachineList{}, &infrav1.AzureMachineList{}, &configs)
	if err != nil {
		return err
	}
	rendered := sets.New[string]()
	for _, config := range configs.Items {
		rendered.Insert(config.Name)
	}
	for _, obj := range all {
		obsolete := model.IsUpstreamMachinePart(obj)
		switch obj := obj.(type) {
		case *corev1.Secret:
			obsolete = obj.Type == clusterv1.ClusterSecretType && rendered.Has(obj.Name) && obj.Data["format"] != nil
		case *clusterv1.Machine, *clusterv1.MachineSet:
			obsolete = obj.GetLabels()[machine.KindLabel] == ""
		}
		if !obsolete {
			continue
		}
		if err := cmp.Or(dropFinalizers(ctx, o.deps, obj), o.deps.Delete(ctx, obj)); err != nil {
			return err
		}
	}
	return nil
}

// dropFinalizers is for the Cluster's objects that stay.
func (o objects) dropFinalizers(ctx context.Context) error {
	all, err := o.list(ctx, &infrav1.AzureClusterList{}, &controlplanev1.KubeadmControlPlaneList{},
		&clusterv1.MachineDeploymentList{}, &clusterv1.MachinePoolList{}, &expv1.AzureMachinePoolList{})
	for _, obj := range all {
		err = cmp.Or(err, dropFinalizers(ctx, o.deps, obj))
	}
	return err
}

// releaseOwners is dropFinalizers for the objects that an AzureCluster depends on, and for itself.
func releaseOwners(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	identity := p.Placement.Identity
	errs := []error{dropFinalizers(ctx, deps, p.Object)}
	for obj, key := range map[client.Object]client.ObjectKey{
		&clusterv1.Cluster{}:            p.ClusterKey(),
		&infrav1.AzureClusterIdentity{}: {Namespace: identity.Namespace, Name: identity.Name},
	} {
		if key.Name == "" {
			continue
		}
		err := deps.Live.Get(ctx, key, obj)
		if err == nil {
			err = dropFinalizers(ctx, deps, obj)
		}
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return chain.Join(errs...)
}

// dropFinalizers removes those of upstream's controllers, which do not run here.
func dropFinalizers(ctx context.Context, deps *scope.Deps, obj client.Object) error {
	return client.IgnoreNotFound(deps.Edit(ctx, obj, func() {
		obj.SetFinalizers(slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), model.IsUpstreamFinalizer))
	}))
}
