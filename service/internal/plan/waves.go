package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// changes holds, for each cluster, those that a RolloutPolicy would have to admit.
type changes map[client.ObjectKey][]state.Change

func (c changes) add(cluster client.ObjectKey, change state.Change) {
	if !slices.ContainsFunc(c[cluster], func(known state.Change) bool {
		return known.Difference == change.Difference && known.Masters == change.Masters
	}) {
		c[cluster] = append(c[cluster], change)
	}
}

// noteRolloutOrder tells in which order RolloutPolicies admit the clusters whose machines the plan replaces.
func (p *Planner) noteRolloutOrder(ctx context.Context) error {
	if len(p.changes) == 0 {
		return nil
	}
	var clusters clusterv1.ClusterList
	policies, err := waves.Policies(ctx, p.memory)
	if len(policies) > 0 {
		err = p.memory.List(ctx, &clusters)
	}
	if apierrors.IsForbidden(err) {
		p.note(Remark{Reason: reason.RolloutOrder, Message: "a RolloutPolicy may hold these replacements back, and the plan cannot tell: " + err.Error()})
		return nil
	} else if err != nil {
		return microerror.Mask(err)
	}

	all, decidedBy := map[client.ObjectKey]*clusterv1.Cluster{}, map[string]changes{}
	for _, policy := range policies {
		decidedBy[policy.Name] = changes{}
	}
	for i := range clusters.Items {
		key := client.ObjectKeyFromObject(&clusters.Items[i])
		all[key] = &clusters.Items[i]
		if policy, _ := model.PolicyOf(all[key], policies); policy != nil {
			decidedBy[policy.Name][key] = p.changes[key]
		}
	}
	for i := range policies {
		policy, _ := model.NewRolloutPolicy(&policies[i]) // The webhook's check has reported a mistake in the request.
		for _, sentence := range waves.Order(policy, waves.Group(policy, maps.Values(all)), decidedBy[policy.Name]) {
			p.note(p.remark(p.memory.KeyOf(&policies[i]), reason.RolloutOrder, "%s", sentence))
		}
	}
	return nil
}
