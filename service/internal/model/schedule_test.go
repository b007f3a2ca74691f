package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func annotated(name string, pairs ...string) *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	for pair := range slices.Chunk(pairs, 2) {
		model.Annotate(cluster, model.Prefix+pair[0], pair[1])
	}
	return cluster
}

func TestTheLatestTimeOfAScheduleIsTheOneThatCountingFinds(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(2027, 3, 20, 0, 0, 0, 0, time.UTC)
	for _, s := range []model.Schedule{"CRON_TZ=UTC */20 * * * *", "CRON_TZ=Europe/Berlin 30 2 * * *", "CRON_TZ=UTC 0,1 3 * * SAT", ""} {
		for range 40 {
			after := start.Add(time.Duration(random.IntN(20000)) * time.Minute)
			until := after.Add(time.Duration(random.IntN(20000)-500) * time.Minute)
			var want time.Time
			for next := s.Next(after); !next.IsZero() && !next.After(until); next = s.Next(next) {
				want = next
			}
			require.True(t, want.Equal(s.Latest(after, until)), "%s from %s to %s", s, after, until)
		}
	}
}

func TestDefaultBackupsAreSpreadOverTheDay(t *testing.T) {
	var byHour [24]int
	for i := range 1200 {
		b, err := model.BackupsOf(annotated(fmt.Sprint("cluster-", i)))
		require.NoError(t, err)
		byHour[b.Schedule.Next(time.Unix(0, 0)).Hour()]++
	}
	assert.Greater(t, slices.Min(byHour[:]), 25)
	assert.Less(t, slices.Max(byHour[:]), 80)
}

func TestBackupAnnotationsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]model.Schedule{
		" Off\r\n": "", "false": "", "30  3 * * *\r\n": "CRON_TZ=UTC 30 3 * * *", "0 */6 * * sat Europe/Berlin": "CRON_TZ=Europe/Berlin 0 */6 * * sat",
	} {
		b, err := model.BackupsOf(annotated("demo", "backup-schedule", text, "backup-keep", " 3 "))
		require.NoError(t, err, text)
		assert.Equal(t, model.Backups{Schedule: want, Keep: 3}, b, text)
	}
	for _, wrong := range [][2]string{
		{"backup-schedule", "daily"}, {"backup-schedule", "61 3 * * *"}, {"backup-schedule", "0 0 30 2 *"}, {"backup-schedule", "0 0 3 * * *"},
		{"backup-keep", "seven"}, {"backup-keep", "101"}, {"backup-group", "a/b"},
	} {
		_, err := model.BackupsOf(annotated("demo", wrong[:]...))
		require.ErrorContains(t, err, wrong[0])
		assert.ErrorContains(t, err, "such as")
	}
}

func TestABackupsSnapshotHasANameThatAzureTakes(t *testing.T) {
	long := strings.Repeat("a.", 40)
	assert.Regexp(t, `^[a-z0-9-]{80}$`, model.BackupSnapshotName("shop", long))
	assert.NotEqual(t, model.BackupSnapshotName("shop", long+"1"), model.BackupSnapshotName("shop", long+"2"))
	assert.Equal(t, "nightly-57bcae98", model.BackupSnapshotName("shop", "nightly"), "it is stored")
	assert.NotEqual(t, model.BackupSnapshotName("shop", "nightly"), model.BackupSnapshotName("till", "nightly"))
}

func TestWhenAClusterHibernates(t *testing.T) {
	const nights = "0 20 * * * 11h"
	at := func(hour int) time.Time { return time.Date(2027, 3, 1, hour, 0, 0, 0, time.UTC) }
	for name, c := range map[string]struct {
		annotations []string
		hour        int
		stopped     bool
		until       time.Time
	}{
		"never by default":            {nil, 22, false, time.Time{}},
		"when asked, for good":        {[]string{"hibernate", "True", "hibernation-window", nights}, 12, true, time.Time{}},
		"not by day":                  {[]string{"hibernation-window", nights}, 7, false, at(20)},
		"at night":                    {[]string{"hibernate", "false", "hibernation-window", nights}, 20, true, at(31)},
		"not after a start":           {[]string{"hibernation-window", nights, "run-until", "2027-03-02T08:00:00+01:00"}, 22, false, at(31)},
		"but again in the next night": {[]string{"hibernation-window", nights, "run-until", "2027-03-01t07:00:00z"}, 22, true, at(31)},
	} {
		h, err := model.HibernationOf(annotated("demo", c.annotations...))
		require.NoError(t, err, name)
		stopped, until := h.At(at(c.hour))
		assert.Equal(t, c.stopped, stopped, name)
		assert.True(t, c.until.Equal(until), "%s: until %s", name, until)
	}
}
