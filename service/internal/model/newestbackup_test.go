package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

func TestTheNewestBackupIsOneThatCanBeRestored(t *testing.T) {
	backup := func(namespace, name string, hour int, ready metav1.ConditionStatus) v1alpha1.EtcdBackup {
		return v1alpha1.EtcdBackup{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: v1alpha1.EtcdBackupSpec{ClusterName: "demo"},
			Status: v1alpha1.EtcdBackupStatus{TakenAt: metav1.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC), Conditions: []metav1.Condition{{Type: "Ready", Status: ready}}},
		}
	}
	deleted := backup("shop", "deleted", 5, "True")
	deleted.DeletionTimestamp = new(metav1.Now())
	names := map[string]string{}
	for cluster, b := range NewestBackups([]v1alpha1.EtcdBackup{
		backup("shop", "old", 1, "True"), backup("shop", "good", 3, "True"), backup("shop", "older", 2, "True"), backup("shop", "lost", 4, "False"), deleted,
		backup("bank", "theirs", 6, "True"), backup("new", "unfinished", 7, "False"),
	}) {
		names[cluster.String()] = b.Name
	}
	assert.Equal(t, map[string]string{"shop/demo": "good", "bank/demo": "theirs"}, names)
}
