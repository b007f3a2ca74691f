package summary

import (
	"context"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// Rollout tells a Cluster's RolloutPolicy what its masters and groups run, and which changes they lack.
func Rollout(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	return chain.NewResource("rollout", func(ctx context.Context, p *scope.Cluster) error {
		if deps.DryRun {
			return nil
		}
		policies, err := waves.Policies(ctx, deps.Client)
		if err != nil {
			return err
		}
		policy, wave := model.PolicyOf(p.Object, policies)
		if policy == nil {
			if !metav1.HasAnnotation(p.Object.ObjectMeta, model.RolloutAnnotation) {
				return nil
			}
			return deps.Edit(ctx, p.Object, func() { model.Annotate(p.Object, model.RolloutAnnotation, "") })
		}
		groups, err := groupsOf(ctx, deps.Client, p)
		if err != nil {
			return err
		}
		summary := waves.Summarize(p.Object, policy, wave, p.AzureMachine, groups)
		return deps.Edit(ctx, p.Object, func() { model.WriteAnnotation(p.Object, model.RolloutAnnotation, summary) })
	}, nil)
}

// groupsOf returns the objects that manage the cluster's workers, and that are not being deleted.
func groupsOf(ctx context.Context, reader client.Reader, p *scope.Cluster) (groups []metav1.Object, err error) {
	for _, pool := range p.Pools {
		var infra expv1.AzureMachinePool
		key := client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Template.Spec.InfrastructureRef.Name}
		if err := reader.Get(ctx, key, &infra, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return nil, microerror.Mask(err)
		} else if err == nil && pool.DeletionTimestamp == nil {
			groups = append(groups, &infra)
		}
	}
	for i, md := range p.Deployments {
		if md.DeletionTimestamp == nil {
			groups = append(groups, &p.Deployments[i])
		}
	}
	return groups, nil
}
