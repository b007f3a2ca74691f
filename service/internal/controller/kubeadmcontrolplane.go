package controller

import (
	"context"
	"errors"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/controlplane"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/summary"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// kubeadmControlPlaneReconciler reconciles KubeadmControlPlanes.
type kubeadmControlPlaneReconciler struct{ *common }

func (r kubeadmControlPlaneReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.ControlPlane]{
		controlplane.AzureMachine(r.deps),
		summary.ControlPlane(),
		dependents.ControlPlane(r.deps),
	}, r.begin, reportControlPlane)
}

func (r kubeadmControlPlaneReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &controlplanev1.KubeadmControlPlaneList{}
	return r.watch(mgr, &controlplanev1.KubeadmControlPlane{}).
		Watches(&clusterv1.Cluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureMachineTemplate{}, r.related(list, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureMachine{}, r.related(list, byCluster))
}

func (r kubeadmControlPlaneReconciler) begin(ctx context.Context, obj *controlplanev1.KubeadmControlPlane) (p *scope.ControlPlane, err error) {
	p = &scope.ControlPlane{Object: obj}
	if err := r.findRelatives(ctx, p); err != nil || obj.DeletionTimestamp != nil {
		return p, err
	}
	if p.Cluster == nil {
		if model.TemplateOf(obj) == "" && !controllerutil.ContainsFinalizer(obj, model.Finalizer) {
			return p, chain.ErrNotOurs
		}
		return p, chain.Pending(reason.WaitingForCluster, "waiting for a Cluster whose spec.controlPlaneRef names this KubeadmControlPlane")
	}
	if _, err := r.activeCluster(ctx, obj.Namespace, p.Cluster.Name); err != nil {
		return p, err
	}
	if err := awaitAdoption(obj, p.Cluster); err != nil {
		return p, err
	}
	return p, readControlPlane(p)
}

// findRelatives finds none unless the KubeadmControlPlane's owner is ours, and refers to it.
func (r kubeadmControlPlaneReconciler) findRelatives(ctx context.Context, p *scope.ControlPlane) error {
	obj := p.Object
	owner := model.OwnerOf(obj, model.KindCluster)
	if owner == nil {
		return nil
	}
	cluster, err := find[clusterv1.Cluster](ctx, r.deps.Client, obj.Namespace, owner.Name)
	if cluster == nil || !isOurs(cluster) || model.ControlPlaneOf(cluster) != obj.Name {
		return err
	}
	var errs [3]error
	p.Cluster = cluster
	p.AzureCluster, errs[0] = find[infrav1.AzureCluster](ctx, r.deps.Client, obj.Namespace, cluster.Spec.InfrastructureRef.Name)
	p.AzureMachine, errs[1] = find[infrav1.AzureMachine](ctx, r.deps.Client, obj.Namespace, cluster.Name+model.MastersSuffix)
	p.Template, errs[2] = find[infrav1.AzureMachineTemplate](ctx, r.deps.Client, obj.Namespace, model.TemplateOf(obj))
	return microerror.Mask(errors.Join(errs[:]...))
}

// readControlPlane checks all that it can, so that the AzureMachine keeps the last spec that worked.
func readControlPlane(p *scope.ControlPlane) (err error) {
	if p.Template == nil {
		if err := model.CheckControlPlane(p.Object); err != nil {
			return scope.Invalid(err)
		}
		return lostIfServed(p.AzureMachine, scope.WaitingFor(model.KindMachineTemplate, model.TemplateOf(p.Object), ""))
	}
	if p.Spec, err = model.NewControlPlane(p.Cluster, p.Object, p.Template); err == nil {
		err = bootstrap.CheckMaster(p.Object.Spec.KubeadmConfigSpec, p.Spec.Image.OS() == model.Flatcar)
	}
	if err != nil {
		return scope.Invalid(err)
	}
	return nil
}

func reportControlPlane(obj *controlplanev1.KubeadmControlPlane, p *scope.ControlPlane, _ chain.Outcome) {
	status := &obj.Status
	status.ObservedGeneration = observedGeneration(obj)
	if p.Cluster == nil {
		return
	}
	status.Selector = labels.Set{clusterv1.ClusterNameLabel: p.Cluster.Name}.String() + "," + clusterv1.MachineControlPlaneLabel

	var masters scope.Counts
	if p.AzureMachine != nil {
		masters = scope.CountMasters(p.AzureMachine)
		status.Version = p.AzureMachine.Annotations[model.RunningVersionAnnotation]
		if p.AzureMachine.Annotations[model.ClusterUIDAnnotation] != "" {
			status.Initialization.ControlPlaneInitialized = new(true)
		}
	}
	status.Replicas, status.UpToDateReplicas = &masters.Existing, &masters.UpToDate
	status.ReadyReplicas, status.AvailableReplicas = &masters.Ready, &masters.Ready
	//nolint:staticcheck // Readers of v1beta1 get their counters from here.
	status.Deprecated = &controlplanev1.KubeadmControlPlaneDeprecatedStatus{V1Beta1: &controlplanev1.KubeadmControlPlaneV1Beta1DeprecatedStatus{
		UpdatedReplicas: masters.UpToDate, ReadyReplicas: masters.Ready, UnavailableReplicas: masters.Existing - masters.Ready,
	}}

	// As upstream has it, neither needs a Ready node: tools wait for them before they install a pod network.
	setCondition(obj, controlplanev1.KubeadmControlPlaneInitializedCondition, ptr.Deref(status.Initialization.ControlPlaneInitialized, false), neverAnswered)
	setCondition(obj, clusterv1.AvailableCondition, masters.HasQuorum(ptr.Deref(obj.Spec.Replicas, 1)), tooFewServe)
}

const (
	neverAnswered = "the API has not answered yet"
	tooFewServe   = "too few masters serve the API"
)
