// Package upstream keeps the operator off a cluster that Cluster API's own controllers built.
// Its manifests are the same, but its machines are not ours to replace, nor its group to delete.
package upstream

import (
	"context"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Refuse returns the resource. It must come before the placement is recorded: without
// that record nothing is made, no machine's reconcile begins, and deletion touches nothing.
func Refuse(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("upstream", func(ctx context.Context, p *scope.Infrastructure) error {
		if !needsCheck(p.Object, p.Placement) {
			return nil
		}
		evidence, err := inKubernetes(ctx, deps, p)
		if evidence == "" && err == nil {
			evidence, err = inAzure(ctx, p)
		}
		if evidence == "" {
			return chain.Halt(err)
		}
		return chain.Stalled(reason.BuiltByUpstream,
			"%s, so Cluster API's own controllers built this cluster, and it is not adopted: leave it to them, or make a new one under another name and resource group", evidence)
	}, nil)
}

// needsCheck is false once the placement is recorded. A damaged record is reported by the resource that writes it.
func needsCheck(obj client.Object, at model.Placement) bool {
	recorded, damaged := model.PlacementOf(obj)
	return damaged == nil && (recorded == nil || recorded.CheckChange(at) != nil)
}

func inKubernetes(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) (evidence string, err error) {
	if evidence := onAzureCluster(p.Object); evidence != "" {
		return evidence, nil
	}
	// Upstream labels its Secrets, so the cache holds them.
	var ca corev1.Secret
	if err := deps.Client.Get(ctx, client.ObjectKey{Namespace: p.Object.GetNamespace(), Name: secret.Name(p.Placement.Cluster, secret.ClusterCA)}, &ca); err != nil {
		return "", microerror.Mask(client.IgnoreNotFound(err))
	}
	return onCA(&ca), nil
}

func onAzureCluster(obj client.Object) (evidence string) {
	if controllerutil.ContainsFinalizer(obj, infrav1.ClusterFinalizer) {
		return "the AzureCluster has the finalizer " + infrav1.ClusterFinalizer
	}
	if c := meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), string(infrav1.ResourceGroupReadyCondition)); c != nil {
		return "the AzureCluster has the condition " + c.Type
	}
	return ""
}

// onCA goes by the Secret's controller, which a CA that the user supplied does not have.
func onCA(ca *corev1.Secret) (evidence string) {
	if owner := metav1.GetControllerOf(ca); owner != nil && (owner.Kind == model.KindControlPlane || owner.Kind == model.KindKubeadmConfig) {
		return "the Secret " + ca.Name + " belongs to a " + owner.Kind
	}
	return ""
}

func inAzure(ctx context.Context, p *scope.Infrastructure) (evidence string, err error) {
	if _, err := p.Azure.Region(ctx); err != nil {
		return "", err
	}
	group := p.Placement.Group()
	all, err := azure.List[azure.Resource](ctx, p.Azure, group.Children("resources"))
	if azure.IgnoreNotFound(err) != nil {
		return "", err
	}
	for _, id := range []model.ID{p.Placement.VNet, group} {
		r, err := azure.Get[azure.Resource](ctx, p.Azure, id)
		if err == nil {
			all = slices.Insert(all, 0, r)
		} else if !azure.IsNotFound(err) {
			return "", err
		}
	}
	return inTags(all, p.Placement.Cluster), nil
}

// inTags searches for this cluster's tag only. A group or a VNet of another of upstream's clusters may be shared.
func inTags(resources []*azure.Resource, cluster string) (evidence string) {
	tag := infrav1.ClusterTagKey(cluster)
	for _, r := range resources {
		if !r.Managed() && strings.EqualFold(r.Tag(tag), string(infrav1.ResourceLifecycleOwned)) {
			return r.ID.Describe() + " has the tag " + tag
		}
	}
	return ""
}
