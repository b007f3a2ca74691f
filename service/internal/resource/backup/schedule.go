package backup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const (
	// overdueAfter is how long a backup that the operator has asked for may take.
	overdueAfter = time.Hour
	// grace spares a cluster that has just come up a backup of nothing, unless the user has written the schedule.
	grace = time.Hour
)

// Schedule returns the resource that creates a Cluster's EtcdBackups when they are due, prunes them, and says how they fare.
func Schedule(deps *scope.Deps) chain.Resource[*scope.Cluster] {
	return chain.NewResource("backups", func(ctx context.Context, p *scope.Cluster) error {
		var errs []error
		for i := range p.Backups {
			errs = append(errs, client.IgnoreNotFound(deps.Edit(ctx, &p.Backups[i], func() { scope.LabelBackup(&p.Backups[i], p.Object) })))
		}
		if p.AzureMachine == nil || p.AzureMachine.Annotations[model.ClusterUIDAnnotation] == "" {
			return chain.Join(errs...)
		}
		in := inputOf(p, deps.Clock.Now())
		p.BackedUp.Set(in.condition())
		// What is due anyway is no part of a plan.
		if due := in.due(); !due.IsZero() && !deps.DryRun {
			_, err := deps.RequestBackup(ctx, p.Object, model.Scheduled, due)
			errs = append(errs, err)
		}
		for _, old := range in.pruned() {
			errs = append(errs, deps.Delete(ctx, old))
		}
		if next := in.nextChange(); !next.IsZero() {
			errs = append(errs, chain.WakeAfter(next.Sub(in.now)))
		}
		return chain.Join(errs...)
	}, nil)
}

// input is all that decides which backups a cluster has.
type input struct {
	model.Backups
	// backups are those that are not being deleted, the newest first.
	backups []*v1alpha1.EtcdBackup
	// since is when the operator began to back the cluster up. It matters only until the first scheduled backup.
	since   time.Time
	stopped bool
	// inUse is the backup that a restore names, if any.
	inUse string
	now   time.Time
}

func inputOf(p *scope.Cluster, now time.Time) input {
	in := input{since: now, now: now, stopped: p.Hibernation() != "", inUse: strings.TrimSpace(p.AzureMachine.Annotations[model.RestoreAnnotation])}
	in.Backups, _ = model.BackupsOf(p.Object) // The reconcile has not begun if they are wrong.
	if c := meta.FindStatusCondition(p.Object.Status.Conditions, scope.ConditionBackedUp); c != nil {
		in.since = c.LastTransitionTime.Time
	}
	for i := range p.Backups {
		if p.Backups[i].DeletionTimestamp == nil {
			in.backups = append(in.backups, &p.Backups[i])
		}
	}
	slices.SortFunc(in.backups, func(a, b *v1alpha1.EtcdBackup) int {
		return cmp.Or(timeOf(b).Compare(timeOf(a)), cmp.Compare(b.Name, a.Name))
	})
	return in
}

// timeOf returns when a backup was taken or, until it is, asked for.
func timeOf(b *v1alpha1.EtcdBackup) time.Time {
	requested, _ := time.Parse(time.RFC3339, b.Annotations[model.RequestedAnnotation])
	return cmp.Or(b.Status.TakenAt.Time, requested, b.CreationTimestamp.Time)
}

// triggerOf is "" for a backup that a user has asked for, also one that is a copy of the operator's under another name.
func triggerOf(b *v1alpha1.EtcdBackup) model.BackupTrigger {
	if trigger := model.BackupTrigger(b.Labels[model.BackupTriggerLabel]); trigger != model.Manual && model.IsBackupName(b.Spec.ClusterName, b.Name) {
		return trigger
	}
	return ""
}

func good(b *v1alpha1.EtcdBackup) bool {
	return meta.IsStatusConditionTrue(b.Status.Conditions, chain.ConditionReady)
}

// failure says why a backup has failed, and is "" if it has not.
func failure(b *v1alpha1.EtcdBackup) string {
	ready := meta.FindStatusCondition(b.Status.Conditions, chain.ConditionReady)
	if ready != nil && (ready.Reason == string(reason.Error) || meta.IsStatusConditionTrue(b.Status.Conditions, chain.ConditionStalled)) {
		return ready.Message
	}
	return ""
}

// last returns the time after which the schedule has yet to be followed.
func (in input) last() time.Time {
	if i := slices.IndexFunc(in.backups, func(b *v1alpha1.EtcdBackup) bool { return triggerOf(b) == model.Scheduled }); i >= 0 {
		return timeOf(in.backups[i])
	}
	if in.ByDefault {
		return in.since.Add(grace)
	}
	return in.since
}

// due returns the time of the schedule for which a backup is missing, or zero. All that were missed make one.
func (in input) due() time.Time {
	if in.stopped {
		return time.Time{}
	}
	return in.Schedule.Latest(in.last(), in.now)
}

// unfinished returns the backups that are newer than the newest good one, the newest first.
func (in input) unfinished() []*v1alpha1.EtcdBackup {
	if i := slices.IndexFunc(in.backups, good); i >= 0 {
		return in.backups[:i]
	}
	return in.backups
}

// deadline returns the backup that the operator has waited for longest, and when that is overdue. It is nil if there is none.
func (in input) deadline() (*v1alpha1.EtcdBackup, time.Time) {
	for _, b := range slices.Backward(in.unfinished()) {
		if triggerOf(b) != "" && !in.stopped {
			return b, timeOf(b).Add(overdueAfter)
		}
	}
	return nil, time.Time{}
}

// nextChange returns when the next backup is due or overdue, or zero for never.
func (in input) nextChange() time.Time {
	_, overdue := in.deadline()
	times := slices.DeleteFunc([]time.Time{overdue, in.Schedule.Next(in.now)}, func(t time.Time) bool { return !t.After(in.now) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// pruned returns those of the operator's own backups that go. Of each trigger's, the newest Keep good ones stay, and
// the newest that is unfinished. So does the one that has been awaited longest, which says since when backups fail.
func (in input) pruned() (old []*v1alpha1.EtcdBackup) {
	awaited, _ := in.deadline()
	kept, seen := map[model.BackupTrigger]int{}, map[model.BackupTrigger]bool{}
	for _, b := range in.backups {
		trigger := triggerOf(b)
		stays := trigger == "" || b == awaited || b.Name == in.inUse || !seen[trigger]
		// One that has been taken may only have lost its status, or be unreadable for the moment.
		stays = stays || ((good(b) || mayHaveData(b)) && kept[trigger] < in.Keep)
		if good(b) {
			kept[trigger]++
		}
		if seen[trigger] = true; !stays {
			old = append(old, b)
		}
	}
	return old
}

// mayHaveData reports whether a backup that is not Ready has been taken, or has no status to tell.
func mayHaveData(b *v1alpha1.EtcdBackup) bool {
	ready := meta.FindStatusCondition(b.Status.Conditions, chain.ConditionReady)
	return ready == nil || (!b.Status.TakenAt.IsZero() && ready.Reason != string(reason.SnapshotNotFound))
}

// condition returns the Cluster's BackedUp, which is zero if it has neither a schedule nor a backup.
func (in input) condition() metav1.Condition {
	is := func(status metav1.ConditionStatus, why reason.Reason, format string, args ...any) metav1.Condition {
		return metav1.Condition{
			Type: scope.ConditionBackedUp, Status: status, Reason: string(why), Message: fmt.Sprintf(format, args...), LastTransitionTime: metav1.NewTime(in.now),
		}
	}
	unfinished := in.unfinished()
	for _, b := range unfinished {
		if why := failure(b); why != "" {
			return is(metav1.ConditionFalse, reason.BackupFailed, "the EtcdBackup %s has failed: %s", b.Name, why)
		}
	}
	if awaited, overdue := in.deadline(); awaited != nil && !overdue.After(in.now) {
		return is(metav1.ConditionFalse, reason.BackupOverdue, "the EtcdBackup %s is not Ready after an hour: its conditions say what it waits for", awaited.Name)
	}
	switch {
	case len(unfinished) < len(in.backups):
		newest := in.backups[len(unfinished)]
		return is(metav1.ConditionTrue, reason.BackedUp, "the newest backup is %s, of %s", newest.Name, timeOf(newest).UTC().Format(time.RFC3339))
	case in.Schedule != "":
		return is(metav1.ConditionUnknown, reason.BackupScheduled, "the cluster has no backup yet")
	}
	return metav1.Condition{}
}
