package plan

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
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

// noteSchedules tells when a Cluster is backed up and stopped, if the request changes that, and of a later rotation.
func (p *Planner) noteSchedules(key memory.Key, cluster *clusterv1.Cluster) {
	var was metav1.Object = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if live := p.memory.Original(key); live != nil {
		was = live
	}
	now := p.deps.Clock.Now()
	before, _ := model.BackupsOf(was)
	switch after, err := model.BackupsOf(cluster); {
	case err != nil || after == before:
	case after.Schedule == "":
		p.note(p.remark(key, reason.BackupScheduled, "it is no longer backed up on a schedule"))
	default:
		p.note(p.remark(key, reason.BackupScheduled, "it is next backed up at %s, into %s, and %d scheduled backups are kept",
			after.Schedule.Next(now).Format(time.RFC3339), cmp.Or(after.Group, "its own group"), after.Keep))
	}
	if at, _ := model.RotateAfterOf(cluster); at.After(now) {
		p.note(p.remark(key, reason.RotatingAuthorities, "its authorities are rotated after %s, which replaces each machine three times", at.UTC().Format(time.RFC3339)))
	}
	hibernation, err := model.HibernationOf(cluster)
	switch stopped, until := hibernation.At(now); {
	case err != nil:
	case stopped:
		p.note(p.remark(key, reason.Hibernated, "it hibernates: other changes to its machines are made once it has started, and the plan leaves them out"))
	case !until.IsZero() && cluster.Annotations[model.HibernationWindowAnnotation] != was.GetAnnotations()[model.HibernationWindowAnnotation]:
		p.note(p.remark(key, reason.Hibernated, "its hibernation window next opens at %s", hibernation.Window.Opens(until).Format(time.RFC3339)))
	}
}
