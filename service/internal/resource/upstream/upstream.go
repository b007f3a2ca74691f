// Package upstream deals with a cluster that Cluster API's own controllers built. Its manifests are the same as
// ours, but its machines are not ours to replace, nor its group to delete, until the user has it adopted.
package upstream

import (
	"cmp"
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

// Check returns the resource that refuses such a cluster, or records what there is to adopt. It must come before the
// placement is recorded: without that record nothing is made, no machine's reconcile begins, and deletion touches nothing.
func Check(deps *scope.Deps) chain.Resource[*scope.Infrastructure] {
	return chain.NewResource("upstream", func(ctx context.Context, p *scope.Infrastructure) error {
		if !needsCheck(p.Object, p.Placement) || p.Record().Adoption.Phase != "" {
			return nil
		}
		return chain.Halt(check(ctx, deps, p))
	}, nil)
}

func check(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	evidence, err := inKubernetes(ctx, deps, p)
	if err != nil {
		return err
	}
	var resources []*azure.Resource
	if evidence == "" || p.Adopt {
		if resources, err = readGroup(ctx, p); err != nil {
			return err
		}
	}
	tagged := inTags(resources, p.Placement.Cluster)
	evidence = cmp.Or(evidence, tagged)
	ours := slices.DeleteFunc(slices.Clone(resources), func(r *azure.Resource) bool { return !p.Azure.InCluster(*r) })
	switch {
	case evidence != "" && !p.Adopt:
		return chain.Stalled(reason.BuiltByUpstream, "%s, so Cluster API's own controllers built this cluster: "+
			"stop them as docs/moving-in.md says and annotate the Cluster with %s=true, or make a new one under another name and resource group", evidence, model.AdoptAnnotation)
	// The second case is of a cluster that was adopted before, and whose record is lost.
	case tagged != "" || slices.ContainsFunc(ours, func(r *azure.Resource) bool { return r.Adopted() }):
		return record(ctx, deps, p, resources)
	case p.Adopt && len(ours) == 0:
		return chain.Stalled(reason.NotAdoptable, "nothing in the resource group %s of the subscription %s has the tag %s, so there is no cluster to adopt: "+
			"correct spec.resourceGroup and spec.subscriptionID, or remove the Cluster's annotation %s to build a new one",
			p.Placement.ResourceGroup, p.Placement.SubscriptionID, infrav1.ClusterTagKey(p.Placement.Cluster), model.AdoptAnnotation)
	}
	return nil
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

// readGroup returns the cluster's resource group, its VNet, and all that is in the group.
func readGroup(ctx context.Context, p *scope.Infrastructure) ([]*azure.Resource, error) {
	if _, err := p.Azure.Region(ctx); err != nil {
		return nil, err
	}
	group := p.Placement.Group()
	all, err := azure.List[azure.Resource](ctx, p.Azure, group.Children("resources"))
	if azure.IgnoreNotFound(err) != nil {
		return nil, err
	}
	for _, id := range []model.ID{p.Placement.VNet, group} {
		r, err := azure.Get[azure.Resource](ctx, p.Azure, id)
		if err == nil {
			all = slices.Insert(all, 0, r)
		} else if !azure.IsNotFound(err) {
			return nil, err
		}
	}
	return all, nil
}

func inTags(resources []*azure.Resource, cluster string) (evidence string) {
	for _, r := range resources {
		if !r.Managed() && madeFor(*r, cluster) {
			return r.ID.Describe() + " has the tag " + infrav1.ClusterTagKey(cluster)
		}
	}
	return ""
}

// madeFor reports whether upstream made a resource for this cluster. A group or a VNet of another of its clusters may be shared.
func madeFor(r azure.Resource, cluster string) bool {
	return strings.EqualFold(r.Tag(infrav1.ClusterTagKey(cluster)), string(infrav1.ResourceLifecycleOwned))
}
