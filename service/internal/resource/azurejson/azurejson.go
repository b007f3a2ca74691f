// Package azurejson keeps the Secrets <name>-azure-json, from which stock manifests take the cloud
// provider's configuration. They hold no credential: a machine signs in as its own managed identity.
package azurejson

import (
	"context"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

const name = "azurejson"

// Masters keeps the Secret that is named for the masters' template. It must follow the
// resource that provides the Identity. The Secret goes with the Cluster, as those of earlier templates do.
func Masters(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return chain.NewResource(name, func(ctx context.Context, p *scope.Masters) error {
		identity, known := p.Identity.Lookup()
		if p.Template == "" || !known {
			return nil
		}
		return ensure(ctx, deps, &p.Base, model.CloudSecret(p.Template), vm.BootstrapCluster(deps.Settings, p.Cluster, identity).Cloud)
	}, nil)
}

// NodeGroup keeps the Secret of a group that has kubeadm settings. If the scope of its deletion names
// the Secret, it goes with the group. One that is named for a template goes with the Cluster.
func NodeGroup(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource(name, func(ctx context.Context, p *scope.NodeGroup) error {
		if p.CloudSecret == "" {
			return nil
		}
		return ensure(ctx, deps, &p.Base, p.CloudSecret, vm.WorkersCluster(deps.Settings, p.Cluster, p.Spec).Cloud)
	}, func(ctx context.Context, p *scope.NodeGroup) error {
		if p.CloudSecret == "" {
			return nil
		}
		secrets := deps.Secrets(p)
		stored, err := secrets.Get(ctx, p.CloudSecret)
		if err != nil || stored == nil || !ours(&p.Base, stored) {
			return err
		}
		return secrets.Release(ctx, stored)
	})
}

// ensure leaves a Secret alone that is the user's, or that describes another object of the same name.
func ensure(ctx context.Context, deps *scope.Deps, p *scope.Base, name string, config bootstrap.CloudConfig) error {
	content, err := config.JSON()
	if err != nil {
		return microerror.Mask(err)
	}
	data := map[string][]byte{}
	for _, key := range model.CloudSecretKeys {
		data[key] = content
	}

	secrets := deps.Secrets(p)
	stored, err := secrets.Get(ctx, name)
	switch {
	case err != nil:
		return err
	case stored == nil:
		fresh := secrets.New(name, data)
		// It can be made again, so it needs no finalizer.
		fresh.Finalizers, fresh.Annotations = nil, map[string]string{model.MadeForAnnotation: madeFor(p)}
		return deps.Create(ctx, fresh)
	case !ours(p, stored) && !adopted(p, stored):
		return nil
	}
	return deps.Edit(ctx, stored, func() {
		stored.Data = data
		model.Annotate(stored, model.MadeForAnnotation, madeFor(p))
	})
}

func madeFor(p *scope.Base) string { return scope.Kind(p.Object) + "/" + p.Object.GetName() }

func ours(p *scope.Base, secret *corev1.Secret) bool {
	return secret.Annotations[model.MadeForAnnotation] == madeFor(p) && secret.Labels[clusterv1.ClusterNameLabel] == p.Placement.Cluster
}

// adopted reports whether the Secret is as upstream generated it, and the AzureCluster holds it for the first object that needs it.
func adopted(p *scope.Base, secret *corev1.Secret) bool {
	return secret.Annotations[model.MadeForAnnotation] == model.KindAzureCluster+"/"+p.Placement.Infrastructure
}
