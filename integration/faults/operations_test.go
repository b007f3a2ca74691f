package faults_test

import (
	"fmt"
	"strconv"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

func rollInPlace(r *run) {
	r.Annotate(r.AzureMachine, "max-surge", "0")
	upgrade(r)
}

func setMasters(replicas string) func(*run) {
	return func(r *run) {
		r.keepingData("before-"+replicas, func() {
			r.Annotate(r.AzureMachine, "replicas", replicas)
			r.Await(func() error {
				masters := r.Machines(client.MatchingLabels{clusterv1.MachineControlPlaneLabel: ""})
				return world.Unless(strconv.Itoa(len(masters)) == replicas, "there are %d masters", len(masters))
			})
		})
	}
}

// inTwelveHours is a daily schedule that no run meets unless it moves the clock.
var inTwelveHours = fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24)

// backUp has the second day's backup push out the first's.
func backUp(r *run) {
	r.Annotate(r.Cluster, "backup-schedule", inTwelveHours)
	r.AwaitCondition(r.Cluster, "BackedUp", "BackupScheduled")
	r.keepingData("before-the-backup", func() {
		var former string
		for _, keep := range []string{"2", "1"} {
			r.Clock.Skip(24 * time.Hour)
			r.Annotate(r.Cluster, "backup-keep", keep)
			r.Await(func() error {
				all := r.Backups()
				return world.Unless(len(all) == 1 && all[0].Name != former && world.Condition(&all[0], "Ready").Status == metav1.ConditionTrue, "the backups are %v", all)
			})
			former = r.Backups()[0].Name
		}
	})
}

func restore(r *run) {
	r.Annotate(r.AzureMachine, "restore-from", r.Backups()[0].Name)
	r.awaitMasters("stage", "WaitForBackupConfirmation")
	r.WriteData("demo", "after-the-backup")
	r.Annotate(r.AzureMachine, "confirm", r.AzureMachine.Annotations["azure-operator.dev/gate"])
	r.awaitMasters("stage", "DeploymentCompleted")
	r.keepingData("after-the-restore", func() { r.Annotate(r.AzureMachine, "restore-from", "") })
	assert.NotContains(r.T, r.Data("demo"), "after-the-backup")
	assert.Len(r.T, r.Backups(), 2)
}

func hibernate(r *run) {
	r.keepingData("before-the-stop", func() {
		r.Annotate(r.Cluster, "hibernate", "true")
		r.awaitMasters("hibernation", "Hibernated")
		r.AwaitCondition(r.Cluster, "Hibernated", "Hibernated")
		r.Annotate(r.Cluster, "hibernate", "")
		r.awaitMasters("hibernation", "")
	})
}

func rotate(r *run) {
	earlier := r.Secret("demo-kubeconfig").Data["value"]
	r.keepingData("before-the-rotation", func() {
		r.Annotate(r.Cluster, "rotate-after", time.Now().UTC().Format(time.RFC3339))
		for _, step := range []string{"1", "2", "3"} { // Each replaces all machines, and has a wait of its own.
			r.Await(func() error {
				reached := r.Secret("demo-ca").Annotations["azure-operator.dev/rotation-step"]
				return world.Unless(reached >= step, "the CA is at step %q", reached)
			})
		}
		r.AwaitCondition(r.AzureMachine, "RotatingAuthorities", "Rotated")
	})
	assert.Error(r.T, r.ListNodesWith("demo", earlier))
}
