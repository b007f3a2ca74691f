// Package metrics exports the state of the operator's objects, as the cache has it at each scrape.
package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// cacheTimeout bounds a scrape's wait for the cache to fill.
const cacheTimeout = 2 * time.Second

// The label is not "cluster", which most Prometheus servers give to the cluster that they run in.
var (
	leader = prometheus.NewDesc("azure_operator_leader",
		"1 on the replica that does the work, 0 on those that stand by.", nil, nil)
	objects = prometheus.NewDesc("azure_operator_objects",
		"Objects, by the condition that holds.", []string{"kind", "condition"}, nil)
	unready = prometheus.NewDesc("azure_operator_object_unready_seconds",
		"How long an object has been in a condition other than Ready.", []string{"kind", "namespace", "name", "cluster_name", "condition", "reason"}, nil)
	mastersState = prometheus.NewDesc("azure_operator_masters_state_seconds",
		"How long a cluster's masters have been in their state.", []string{"namespace", "cluster_name", "state"}, nil)
	mastersGate = prometheus.NewDesc("azure_operator_masters_gate_waiting",
		"1 while a cluster's masters wait for a confirmation.", []string{"namespace", "cluster_name", "state"}, nil)
	imageGone = prometheus.NewDesc("azure_operator_masters_image_gone",
		"1 while the image of a cluster's masters is gone.", []string{"namespace", "cluster_name"}, nil)
	mastersSurge = prometheus.NewDesc("azure_operator_masters_surplus",
		"How many masters a cluster has beyond those that it asks for: a successor, or those that are being removed.", []string{"namespace", "cluster_name"}, nil)
	authoritiesExpiring = prometheus.NewDesc("azure_operator_authorities_expiring",
		"1 once a certificate authority of a cluster expires within 180 days.", []string{"namespace", "cluster_name"}, nil)
	rotating = prometheus.NewDesc("azure_operator_authorities_rotating",
		"1 while a cluster's authorities are being replaced.", []string{"namespace", "cluster_name", "phase"}, nil)
	hibernation = prometheus.NewDesc("azure_operator_cluster_hibernation_seconds",
		"How long a cluster has been stopping, stopped or starting.", []string{"namespace", "cluster_name", "phase"}, nil)
	backupFailing = prometheus.NewDesc("azure_operator_backup_failing",
		"1 while a cluster's latest backup has failed or is overdue.", []string{"namespace", "cluster_name", "reason"}, nil)
	backupAge = prometheus.NewDesc("azure_operator_backup_age_seconds",
		"How old a cluster's newest backup that can be restored is.", []string{"namespace", "cluster_name"}, nil)
)

// ranked are the conditions that can describe an object. The first that holds does.
var ranked = []string{chain.ConditionPaused, chain.ConditionStalled, chain.ConditionReconciling, chain.ConditionReady}

// Objects is a collector. Only the leader reports objects, so that each is counted, and alerts, once.
type Objects struct {
	Cache client.Reader
	// Elected is closed once this replica leads.
	Elected <-chan struct{}
	Now     func() time.Time
}

// Describe implements prometheus.Collector.
func (o Objects) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{
		leader, objects, unready, mastersState, mastersGate, imageGone, mastersSurge, authoritiesExpiring, rotating, hibernation, backupFailing, backupAge,
		rolloutHalted, rolloutClusters,
	} {
		descriptions <- description
	}
}

// Collect implements prometheus.Collector.
func (o Objects) Collect(metrics chan<- prometheus.Metric) {
	s := scrape{metrics: metrics, now: o.Now()}
	select {
	case <-o.Elected:
		s.gauge(leader, 1)
	default:
		s.gauge(leader, 0)
		return
	}

	ctx, cancel := context.WithTimeout(context.Background(), cacheTimeout)
	defer cancel()
	for _, list := range []client.ObjectList{
		&clusterv1.ClusterList{}, &clusterv1.MachineDeploymentList{}, &clusterv1.MachinePoolList{}, &controlplanev1.KubeadmControlPlaneList{},
		&infrav1.AzureClusterList{}, &infrav1.AzureClusterIdentityList{}, &infrav1.AzureMachineList{}, &expv1.AzureMachinePoolList{},
		&azurev1.ResourceGroupList{}, &azurev1.MySQLServerList{}, &azurev1.MySQLDatabaseList{}, &azurev1.MySQLFirewallRuleList{},
	} {
		// An invalid metric would fail the whole scrape while the cache fills.
		if o.Cache.List(ctx, list, client.UnsafeDisableDeepCopy) == nil {
			s.list(list)
		}
	}
	var backups v1alpha1.EtcdBackupList
	if o.Cache.List(ctx, &backups, client.UnsafeDisableDeepCopy) == nil {
		s.backups(backups.Items)
	}
	var policies v1alpha1.RolloutPolicyList
	if o.Cache.List(ctx, &policies, client.UnsafeDisableDeepCopy) == nil {
		for i := range policies.Items {
			s.policy(&policies.Items[i])
		}
	}
}

type scrape struct {
	metrics chan<- prometheus.Metric
	now     time.Time
}

func (s scrape) list(list client.ObjectList) {
	var kind string
	counts := map[string]int{}
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		obj, _ := item.(client.Object)
		kind = scope.Kind(obj)
		counts[s.object(obj)]++
		return nil
	})
	if kind == "" {
		return
	}
	for _, condition := range ranked {
		s.gauge(objects, float64(counts[condition]), kind, condition)
	}
}

// object reports one object and returns its condition: none if it is new, or another provider's.
func (s scrape) object(obj client.Object) string {
	conditions := scope.ConditionsOf(obj).GetConditions()
	switch o := obj.(type) {
	case *infrav1.AzureMachine:
		s.masters(o, conditions)
	case *clusterv1.Cluster:
		s.cluster(o)
	}
	for _, name := range ranked {
		c := meta.FindStatusCondition(conditions, name)
		if c == nil || c.Status != metav1.ConditionTrue {
			continue
		}
		if name != chain.ConditionReady {
			s.gauge(unready, s.age(c), scope.Kind(obj), obj.GetNamespace(), obj.GetName(), clusterOf(obj), name, c.Reason)
		}
		return name
	}
	return ""
}

func (s scrape) age(c *metav1.Condition) float64 {
	return max(0, s.now.Sub(c.LastTransitionTime.Time).Seconds())
}

func (s scrape) gauge(description *prometheus.Desc, value float64, labels ...string) {
	s.metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}

// clusterOf is empty for an object that belongs to no Cluster, or is not adopted yet.
func clusterOf(obj client.Object) string {
	if cluster, ok := obj.(*clusterv1.Cluster); ok {
		return cluster.Name
	}
	return obj.GetLabels()[clusterv1.ClusterNameLabel]
}
