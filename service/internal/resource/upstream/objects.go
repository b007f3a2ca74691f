package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// upstreamMachines returns the cluster's Machines that the operator did not make.
func upstreamMachines(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := listOfCluster(ctx, deps, p, &list)
	return slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return m.Labels[machine.KindLabel] != "" }), err
}

func listOfCluster(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, list client.ObjectList) error {
	return microerror.Mask(deps.Live.List(ctx, list, client.InNamespace(p.Object.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: p.Placement.Cluster}))
}

// deleteObjects deletes what upstream keeps for single machines and for revisions. The operator makes its own Machines
// and MachineSets: one of upstream's that the garbage collector has deleted would pass for a request to replace its VM.
func deleteObjects(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	// The Secrets are found through the KubeadmConfigs, and so go first.
	var configs bootstrapv1.KubeadmConfigList
	if err := listOfCluster(ctx, deps, p, &configs); err != nil {
		return err
	}
	if err := settleSecrets(ctx, deps, p, configs.Items); err != nil {
		return err
	}
	var machines clusterv1.MachineList
	var sets clusterv1.MachineSetList
	var infras infrav1.AzureMachineList
	if err := errors.Join(listOfCluster(ctx, deps, p, &machines), listOfCluster(ctx, deps, p, &sets), listOfCluster(ctx, deps, p, &infras)); err != nil {
		return err
	}
	obsolete := slices.Concat(
		slices.DeleteFunc(scope.Items(&sets, &machines), func(obj client.Object) bool { return obj.GetLabels()[machine.KindLabel] != "" }),
		slices.DeleteFunc(scope.Items(&infras, &configs), func(obj client.Object) bool { return !model.IsUpstreamMachinePart(obj) }),
	)
	for _, obj := range obsolete {
		if err := cmp.Or(dropFinalizers(ctx, deps, obj), deps.Delete(ctx, obj)); err != nil {
			return err
		}
	}
	return nil
}

// settleSecrets deletes upstream's bootstrap data, in which the masters' have the CAs' keys, and its copy of the
// credentials. It takes over those that upstream generated and the operator needs.
func settleSecrets(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure, configs []bootstrapv1.KubeadmConfig) error {
	cluster := p.Placement.Cluster
	var labelled, generated corev1.SecretList
	if err := errors.Join(listOfCluster(ctx, deps, p, &labelled),
		deps.Live.List(ctx, &generated, client.InNamespace(p.Object.GetNamespace()), client.MatchingLabels{cluster: string(infrav1.ResourceLifecycleOwned)})); err != nil {
		return microerror.Mask(err)
	}
	var errs []error
	for _, s := range generated.Items {
		if s.Name == cluster+"-aso-secret" {
			errs = append(errs, deps.Delete(ctx, &s))
		} else if model.IsUpstreamCloudSecret(&s, cluster) {
			errs = append(errs, deps.Secrets(p).TakeOver(ctx, &s, func() {
				model.Annotate(&s, model.MadeForAnnotation, model.KindAzureCluster+"/"+p.Object.GetName())
			}))
		}
	}
	for _, s := range labelled.Items {
		name, purpose, _ := secret.ParseSecretName(s.Name)
		switch {
		case s.Type != clusterv1.ClusterSecretType: // A user's own, by upstream's rule too.
		case name == cluster && (purpose == secret.Kubeconfig || slices.Contains(authority.Purposes, purpose)):
			errs = append(errs, deps.Secrets(p).TakeOver(ctx, &s, nil))
		case slices.ContainsFunc(configs, func(c bootstrapv1.KubeadmConfig) bool { return c.Name == s.Name }):
			errs = append(errs, deps.Delete(ctx, &s))
		}
	}
	return chain.Join(errs...)
}

// releaseObjects takes upstream's finalizers off the objects that stay. The groups of workers see to their own.
func releaseObjects(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	key, identity := p.ClusterKey(), p.Placement.Identity
	objects := map[client.Object]client.ObjectKey{
		&clusterv1.Cluster{}:                  key,
		&controlplanev1.KubeadmControlPlane{}: {Namespace: key.Namespace, Name: p.Cluster.ControlPlane},
		&infrav1.AzureClusterIdentity{}:       {Namespace: identity.Namespace, Name: identity.Name},
	}
	errs := []error{dropFinalizers(ctx, deps, p.Object)}
	for obj, key := range objects {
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
