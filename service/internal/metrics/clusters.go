package metrics

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func (s scrape) masters(obj *infrav1.AzureMachine, conditions []metav1.Condition) {
	cluster, named := strings.CutSuffix(obj.Name, model.MastersSuffix)
	if !named {
		return
	}
	if stage := meta.FindStatusCondition(conditions, "Stage"); stage != nil {
		s.gauge(mastersState, s.age(stage), obj.Namespace, cluster, stage.Reason)
		if gate := obj.Annotations[model.GateAnnotation]; gate != "" && gate != obj.Annotations[model.ConfirmAnnotation] {
			s.gauge(mastersGate, 1, obj.Namespace, cluster, stage.Reason)
		}
	}
	if surplus := scope.CountMasters(obj).Existing - model.WantedMasters(obj); surplus > 0 {
		s.gauge(mastersSurge, float64(surplus), obj.Namespace, cluster)
	}
	if meta.IsStatusConditionFalse(conditions, scope.ConditionImageAvailable) {
		s.gauge(imageGone, 1, obj.Namespace, cluster)
	}
	if meta.IsStatusConditionFalse(conditions, scope.ConditionAuthoritiesValid) {
		s.gauge(authoritiesExpiring, 1, obj.Namespace, cluster)
	}
	if c := meta.FindStatusCondition(conditions, scope.ConditionRotating); c != nil && c.Status == metav1.ConditionTrue {
		s.gauge(rotating, 1, obj.Namespace, cluster, c.Reason)
	}
}

func (s scrape) cluster(obj *clusterv1.Cluster) {
	if c := meta.FindStatusCondition(obj.Status.Conditions, scope.ConditionHibernated); c != nil {
		s.gauge(hibernation, s.age(c), obj.Namespace, obj.Name, c.Reason)
	}
	if c := meta.FindStatusCondition(obj.Status.Conditions, scope.ConditionBackedUp); c != nil && c.Status == metav1.ConditionFalse {
		s.gauge(backupFailing, 1, obj.Namespace, obj.Name, c.Reason)
	}
}

// backups reports by cluster, so that the series do not grow with the number that is kept.
func (s scrape) backups(all []v1alpha1.EtcdBackup) {
	for cluster, newest := range model.NewestBackups(all) {
		s.gauge(backupAge, max(0, s.now.Sub(newest.Status.TakenAt.Time).Seconds()), cluster.Namespace, cluster.Name)
	}
}
