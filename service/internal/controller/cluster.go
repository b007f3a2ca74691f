package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/backup"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/summary"
	"github.com/azure-operator/azure-operator/service/internal/resource/topology"
	"github.com/azure-operator/azure-operator/service/internal/resource/upstream"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// clusterReconciler reconciles Clusters.
type clusterReconciler struct{ *common }

func (r clusterReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Cluster]{
		ownerreference.Cluster(r.deps),
		summary.Rollout(r.deps),
		backup.Schedule(r.deps),
		topology.New(r.deps),
		summary.Cluster(),
		dependents.Cluster(r.deps),
		upstream.Release(r.deps),
	}, r.begin, reportCluster)
}

func (r clusterReconciler) watches(mgr manager.Manager) *builder.Builder {
	kind, list := &clusterv1.Cluster{}, &clusterv1.ClusterList{}
	return r.watchTopology(mgr, r.watch(mgr, kind)).
		Watches(&infrav1.AzureCluster{}, r.related(list, byInfrastructure)).
		Watches(&controlplanev1.KubeadmControlPlane{}, r.related(list, byControlPlane)).
		Watches(&infrav1.AzureMachine{}, r.named(kind, byCluster)).
		Watches(&expv1.AzureMachinePool{}, r.named(kind, byCluster), builder.WithPredicates(notCreated, predicate.Not(deleted), annotationChanged(model.RolloutAnnotation))).
		Watches(&v1alpha1.RolloutPolicy{}, r.policyChanged()).
		Watches(&v1alpha1.EtcdBackup{}, r.named(kind, byCluster)).
		Watches(&clusterv1.MachineDeployment{}, r.named(kind, byCluster)).
		Watches(&clusterv1.MachinePool{}, r.named(kind, byCluster))
}

func (r clusterReconciler) begin(ctx context.Context, obj *clusterv1.Cluster) (*scope.Cluster, error) {
	p := &scope.Cluster{Object: obj}
	if !isOurs(obj) && !model.AwaitsClass(obj) && !controllerutil.ContainsFinalizer(obj, model.Finalizer) {
		return p, chain.ErrNotOurs
	}

	var errs [5]error
	p.AzureCluster, errs[0] = find[infrav1.AzureCluster](ctx, r.deps.Client, obj.Namespace, obj.Spec.InfrastructureRef.Name)
	p.AzureMachine, errs[1] = find[infrav1.AzureMachine](ctx, r.deps.Client, obj.Namespace, obj.Name+model.MastersSuffix)
	p.Pools, p.Deployments, errs[2] = r.groupsOf(ctx, obj.Namespace, obj.Name)
	p.ControlPlane, errs[3] = find[controlplanev1.KubeadmControlPlane](ctx, r.deps.Client, obj.Namespace, model.ControlPlaneOf(obj))
	var backups v1alpha1.EtcdBackupList
	errs[4] = r.deps.Client.List(ctx, &backups, client.InNamespace(obj.Namespace), client.MatchingFields{byCluster.name: obj.Name})
	p.Backups = backups.Items
	if err := errors.Join(errs[:]...); err != nil || obj.DeletionTimestamp != nil {
		return p, microerror.Mask(err)
	}
	if err := model.CheckCluster(obj); err != nil {
		return p, scope.Invalid(err)
	}
	if obj.Spec.Topology.IsDefined() {
		return p, r.readClass(ctx, p)
	}
	return p, nil
}

func reportCluster(obj *clusterv1.Cluster, p *scope.Cluster, _ chain.Outcome) {
	status := &obj.Status
	status.ObservedGeneration = observedGeneration(obj)
	if p.AzureCluster != nil && p.AzureCluster.Status.Ready {
		status.Initialization.InfrastructureProvisioned = new(true)
		status.FailureDomains = failureDomains(p.AzureCluster)
	}

	var masters scope.Counts
	wanted := int32(1)
	if p.AzureMachine != nil {
		masters, wanted = scope.CountMasters(p.AzureMachine), model.WantedMasters(p.AzureMachine)
		if p.AzureMachine.Annotations[model.ClusterUIDAnnotation] != "" {
			status.Initialization.ControlPlaneInitialized = new(true)
		}
	}
	status.ControlPlane = &clusterv1.ClusterControlPlaneStatus{
		DesiredReplicas: &wanted, Replicas: &masters.Existing, UpToDateReplicas: &masters.UpToDate,
		ReadyReplicas: &masters.Ready, AvailableReplicas: &masters.Ready,
	}
	status.Workers = sumWorkers(p)
	reportVersion(obj, p.AzureMachine)
	if model.ControlPlaneOf(obj) != "" {
		setCondition(obj, clusterv1.ClusterControlPlaneInitializedCondition, ptr.Deref(status.Initialization.ControlPlaneInitialized, false), neverAnswered)
		setCondition(obj, clusterv1.ClusterControlPlaneAvailableCondition, masters.HasQuorum(wanted), tooFewServe)
	}

	var lacking []string
	if masters.Ready <= wanted/2 {
		lacking = append(lacking, "the masters")
	}
	lacking = append(lacking, unavailableGroups(p)...)
	if !reportHibernation(obj, p.Hibernation()) {
		setCondition(obj, clusterv1.AvailableCondition, len(lacking) == 0, "too few nodes are Ready in "+scope.Some(lacking))
	}
	if backedUp, known := p.BackedUp.Lookup(); known && backedUp.Type == "" {
		removeConditions(obj, scope.ConditionBackedUp)
	} else if known {
		putCondition(obj, backedUp)
	}
	switch {
	case obj.DeletionTimestamp != nil:
		status.SetTypedPhase(clusterv1.ClusterPhaseDeleting)
	case ptr.Deref(status.Initialization.ControlPlaneInitialized, false):
		status.SetTypedPhase(clusterv1.ClusterPhaseProvisioned)
	default:
		status.SetTypedPhase(clusterv1.ClusterPhaseProvisioning)
	}
}

// conditionVersion has the version that the masters run as its message. A Cluster's status has no field for that.
const conditionVersion = "ControlPlaneVersion"

func reportVersion(obj *clusterv1.Cluster, masters *infrav1.AzureMachine) {
	if masters == nil || masters.Annotations[model.RunningVersionAnnotation] == "" {
		removeConditions(obj, conditionVersion)
		return
	}
	putCondition(obj, metav1.Condition{
		Type: conditionVersion, Status: metav1.ConditionTrue, Reason: "Running",
		Message: masters.Annotations[model.RunningVersionAnnotation], ObservedGeneration: observedGeneration(obj),
	})
}

func unavailableGroups(p *scope.Cluster) (names []string) {
	for _, group := range scope.Items(&clusterv1.MachinePoolList{Items: p.Pools}, &clusterv1.MachineDeploymentList{Items: p.Deployments}) {
		if group.GetDeletionTimestamp() == nil && !meta.IsStatusConditionTrue(scope.ConditionsOf(group).GetConditions(), clusterv1.AvailableCondition) {
			names = append(names, "the "+scope.Kind(group)+" "+group.GetName())
		}
	}
	return names
}

func failureDomains(infra *infrav1.AzureCluster) (domains []clusterv1.FailureDomain) {
	for _, zone := range slices.Sorted(maps.Keys(infra.Status.FailureDomains)) {
		domains = append(domains, clusterv1.FailureDomain{Name: zone, ControlPlane: new(infra.Status.FailureDomains[zone].ControlPlane)})
	}
	return domains
}

func sumWorkers(p *scope.Cluster) *clusterv1.WorkersStatus {
	var wanted int32
	var sum scope.Counts
	for _, pool := range p.Pools {
		wanted += ptr.Deref(pool.Spec.Replicas, 1)
		sum.Existing += ptr.Deref(pool.Status.Replicas, 0)
		sum.Ready += ptr.Deref(pool.Status.ReadyReplicas, 0)
		sum.UpToDate += ptr.Deref(pool.Status.UpToDateReplicas, 0)
	}
	for _, md := range p.Deployments {
		counts := deploymentCounts(&md)
		wanted += ptr.Deref(md.Spec.Replicas, 1)
		sum.Existing, sum.Ready, sum.UpToDate = sum.Existing+counts.Existing, sum.Ready+counts.Ready, sum.UpToDate+counts.UpToDate
	}
	return &clusterv1.WorkersStatus{
		DesiredReplicas: &wanted, Replicas: &sum.Existing, UpToDateReplicas: &sum.UpToDate,
		ReadyReplicas: &sum.Ready, AvailableReplicas: &sum.Ready,
	}
}
