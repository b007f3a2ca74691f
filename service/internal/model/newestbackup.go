package model

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// NewestBackups returns, for each cluster that has one, the newest backup that can be restored.
func NewestBackups(all []v1alpha1.EtcdBackup) map[types.NamespacedName]*v1alpha1.EtcdBackup {
	newest := map[types.NamespacedName]*v1alpha1.EtcdBackup{}
	for i := range all {
		b := &all[i]
		if b.DeletionTimestamp != nil || b.Status.TakenAt.IsZero() || !meta.IsStatusConditionTrue(b.Status.Conditions, clusterv1.ReadyCondition) {
			continue
		}
		cluster := types.NamespacedName{Namespace: b.Namespace, Name: b.Spec.ClusterName}
		if other := newest[cluster]; other == nil || b.Status.TakenAt.After(other.Status.TakenAt.Time) {
			newest[cluster] = b
		}
	}
	return newest
}
