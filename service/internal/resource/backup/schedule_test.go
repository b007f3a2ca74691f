package backup

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

var noon = time.Date(2030, 1, 10, 12, 0, 0, 0, time.UTC)

// backups describes a cluster that is backed up at 03:00, and keeps two. Each word is one day's backup, today's first:
// its state, after m for a manual one or s for one before a stop. They are named by their age in days.
func backups(words string) input {
	in := input{now: noon, since: noon.AddDate(0, 0, -30), Backups: model.Backups{Schedule: "CRON_TZ=UTC 0 3 * * *", Keep: 2}}
	for age, word := range strings.Fields(words) {
		trigger, at := model.Scheduled, noon.AddDate(0, 0, -age).Add(-9*time.Hour)
		if kind, state, found := strings.Cut(word, ":"); found {
			trigger, word = map[string]model.BackupTrigger{"m": model.Manual, "s": model.BeforeStop}[kind], state
		}
		b := &v1alpha1.EtcdBackup{Spec: v1alpha1.EtcdBackupSpec{ClusterName: "demo"}, ObjectMeta: metav1.ObjectMeta{
			Name: trigger.BackupName("demo", at), Labels: map[string]string{model.BackupTriggerLabel: string(trigger)}, CreationTimestamp: metav1.NewTime(at), Generation: int64(age),
		}}
		notReady := func(why reason.Reason, stalled metav1.ConditionStatus) []metav1.Condition {
			return []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: string(why), Message: word}, {Type: "Stalled", Status: stalled}}
		}
		b.Status = map[string]v1alpha1.EtcdBackupStatus{
			"good":       {TakenAt: metav1.NewTime(at), Conditions: []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}}},
			"waiting":    {Conditions: notReady(reason.WaitingForMasters, metav1.ConditionFalse)},
			"failed":     {Conditions: notReady(reason.BackupFailed, metav1.ConditionTrue)},
			"lost":       {TakenAt: metav1.NewTime(at), Conditions: notReady(reason.SnapshotNotFound, metav1.ConditionTrue)},
			"unreadable": {TakenAt: metav1.NewTime(at), Conditions: notReady(reason.AuthorizationFailed, metav1.ConditionTrue)},
			"restored":   {},
		}[word]
		in.backups = append(in.backups, b)
	}
	return in
}

func TestWhichBackupsArePruned(t *testing.T) {
	for words, want := range map[string][]int64{
		"good good good good":                  {2, 3},
		"good m:good m:good m:good good":       nil,
		"s:good s:good s:good good good":       {2},
		"failed failed failed good good good":  {1, 5},
		"good failed lost good":                {1, 2},
		"lost lost lost good":                  {1},
		"unreadable unreadable unreadable":     nil,
		"restored restored restored restored":  nil,
		"good good restored unreadable failed": {2, 3, 4},
	} {
		var ages []int64
		for _, b := range backups(words).pruned() {
			ages = append(ages, b.Generation)
		}
		assert.Equal(t, want, ages, words)
	}
	in := backups("good good good")
	in.inUse = in.backups[2].Name
	assert.Empty(t, in.pruned(), "a restore needs it")
}

func TestPruningNeverTakesTheNewestGoodBackup(t *testing.T) {
	random, states := rand.New(rand.NewPCG(1, 2)), []string{"good", "waiting", "failed", "lost", "unreadable", "restored", "s:good", "m:failed"}
	for range 2000 {
		words := make([]string, random.IntN(12))
		for i := range words {
			words[i] = states[random.IntN(len(states))]
		}
		in := backups(strings.Join(words, " "))
		in.Keep = 1 + random.IntN(3)
		if i := slices.IndexFunc(in.backups, good); i >= 0 {
			require.NotContains(t, in.pruned(), in.backups[i], words)
		}
	}
}

func TestWhenABackupIsDue(t *testing.T) {
	today, tomorrow := noon.Add(-9*time.Hour), noon.Add(15*time.Hour)
	assert.Zero(t, backups("good").due())
	assert.Zero(t, backups("failed").due(), "that one is tried again")
	assert.WithinDuration(t, today, backups("m:good s:good good").due(), 0, "missed times make one backup")
	assert.WithinDuration(t, tomorrow, backups("good").nextChange(), 0)

	in := backups("")
	in.since = today.Add(-time.Minute)
	assert.WithinDuration(t, today, in.due(), 0)
	in.ByDefault = true
	assert.Zero(t, in.due(), "the cluster has only just come up")

	in = backups("s:good good")
	in.stopped = true
	assert.Zero(t, in.due())
}

func TestTheConditionSaysHowBackupsFare(t *testing.T) {
	for words, want := range map[string]reason.Reason{
		"":                 reason.BackupScheduled,
		"good failed":      reason.BackedUp,
		"m:waiting good":   reason.BackedUp,
		"waiting good":     reason.BackupOverdue,
		"waiting failed":   reason.BackupFailed,
		"lost good":        reason.BackupFailed,
		"m:failed waiting": reason.BackupFailed,
	} {
		assert.EqualValues(t, want, backups(words).condition().Reason, words)
	}
	in := backups("waiting good")
	in.now = noon.Add(-9*time.Hour + time.Minute)
	assert.EqualValues(t, reason.BackedUp, in.condition().Reason)
	assert.WithinDuration(t, noon.Add(-8*time.Hour), in.nextChange(), 0, "it will be overdue")

	off := backups("")
	off.Schedule = ""
	assert.Zero(t, off.condition())
}
