package plan

import (
	"context"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// noteLaterRollouts tells of replacements that the plan does not show, since they wait for a time or for the user.
func (p *Planner) noteLaterRollouts(ctx context.Context) error {
	for _, key := range sorted(p.affected) {
		obj, err := p.memory.Find(ctx, key)
		if err != nil {
			return err
		}
		var after time.Time
		switch o := obj.(type) {
		case *controlplanev1.KubeadmControlPlane:
			after = o.Spec.Rollout.After.Time
		case *clusterv1.MachineDeployment:
			after = o.Spec.Rollout.After.Time
			if n, _ := outdatedIn(o); n > 0 && o.Spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType {
				p.note(p.remark(key, reason.OnDelete, "its strategy is OnDelete: each of its outdated machines (%d) is replaced only when its Machine is deleted", n))
			}
		}
		if after.After(p.deps.Clock.Now()) {
			p.note(p.remark(key, reason.RolloutScheduled, "spec.rollout.after makes all its machines outdated at %s", after.UTC().Format(time.RFC3339)))
		}
	}
	return nil
}
