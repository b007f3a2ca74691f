package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/machinedeployment"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// machineDeploymentReconciler reconciles MachineDeployments.
type machineDeploymentReconciler struct{ *common }

func (r machineDeploymentReconciler) controller() reconcile.Reconciler {
	return newController(r.common, r.nodeGroupResources([]chain.Resource[*scope.NodeGroup]{
		only(withSpec, machinedeployment.Defaults(r.deps)),
		machinedeployment.Capacity(r.deps),
		machinedeployment.MachineSets(r.deps),
	}, []chain.Resource[*scope.NodeGroup]{
		machinedeployment.MachineSetStatus(r.deps),
	}, dependents.MachineDeployment(r.deps)), r.begin, reportMachineDeployment)
}

func (r machineDeploymentReconciler) watches(mgr manager.Manager) *builder.Builder {
	kind, list := &clusterv1.MachineDeployment{}, &clusterv1.MachineDeploymentList{}
	return r.watchNodeGroups(mgr, kind, list).
		Watches(&clusterv1.MachineSet{}, r.managing(kind), builder.WithPredicates(deleted)).
		Watches(&infrav1.AzureMachineTemplate{}, r.related(list, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&bootstrapv1.KubeadmConfigTemplate{}, r.related(list, byConfig), builder.WithPredicates(beyondStatus))
}

func (r machineDeploymentReconciler) begin(ctx context.Context, obj *clusterv1.MachineDeployment) (*scope.NodeGroup, error) {
	p := &scope.NodeGroup{Base: scope.Base{Object: obj}, Owner: obj}
	if !model.IsOurDeployment(obj) && !controllerutil.ContainsFinalizer(obj, model.Finalizer) {
		return p, chain.ErrNotOurs
	}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	if obj.DeletionTimestamp != nil {
		err := r.beginDeletion(&p.Base)
		if err == nil {
			p.Spec = model.PartialDeployment(builtGroup(p), obj)
		}
		return p, err
	}
	// A mistake here is reported at once, not after the wait for the infrastructure.
	if err := model.CheckMachineDeployment(obj); err != nil && !groupIsBuilt(p) {
		return p, scope.Invalid(err)
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, obj.Spec.ClusterName)
	if err != nil {
		return p, err
	}
	if err := cmp.Or(awaitAdoption(obj, cluster), r.admitGroup(ctx, p)); err != nil {
		return p, err
	}
	return p, r.beginNodeGroup(ctx, p, cluster, groupReader{
		whole:   func(ctx context.Context, p *scope.NodeGroup) error { return r.readSpec(ctx, p, obj) },
		partial: func(b model.Built) model.NodeGroup { return model.PartialDeployment(b, obj) },
	})
}

// readSpec reads the MachineDeployment and its two templates.
func (r machineDeploymentReconciler) readSpec(ctx context.Context, p *scope.NodeGroup, obj *clusterv1.MachineDeployment) error {
	template, err := await[infrav1.AzureMachineTemplate](ctx, r.deps.Client, obj.Namespace, obj.Spec.Template.Spec.InfrastructureRef.Name)
	if err := cmp.Or(err, r.shareSubnet(ctx, p)); err != nil {
		return err
	}
	sized := *obj
	sized.Spec.Replicas = new(model.DeploymentReplicas(obj, p.Record().NodeGroup.Size))
	if p.Spec, err = model.NewMachineDeployment(p.Cluster, &sized, template); err != nil {
		return scope.Invalid(err)
	}
	p.Placement = p.Spec.Placement
	name := model.KubeadmConfigTemplateOf(obj)
	if name == "" {
		return nil
	}
	config, err := await[bootstrapv1.KubeadmConfigTemplate](ctx, r.deps.Client, obj.Namespace, name)
	if err != nil {
		return err
	}
	if err := model.CheckKubeadmConfigTemplateFor(config, p.Spec.Version); err != nil {
		return invalidIn(config, err)
	}
	p.Spec.Metadata = p.Spec.Metadata.Over(config.Spec.Template.ObjectMeta)
	return r.readWorkersKubeadm(ctx, p, config, config.Spec.Template.Spec, template.Name)
}

func reportMachineDeployment(obj *clusterv1.MachineDeployment, p *scope.NodeGroup, _ chain.Outcome) {
	status, wanted := &obj.Status, ptr.Deref(obj.Spec.Replicas, 1)
	status.ObservedGeneration, status.Selector = observedGeneration(obj), model.DeploymentLabels(obj).String()

	group, observed := p.Status.Lookup()
	counts := group.Count(nil)
	if !observed {
		counts = deploymentCounts(obj)
	}
	status.Replicas, status.UpToDateReplicas, status.ReadyReplicas, status.AvailableReplicas = &counts.Existing, &counts.UpToDate, &counts.Ready, &counts.Ready
	//nolint:staticcheck // Readers of v1beta1 get their counters from here.
	status.Deprecated = &clusterv1.MachineDeploymentDeprecatedStatus{V1Beta1: &clusterv1.MachineDeploymentV1Beta1DeprecatedStatus{
		UpdatedReplicas: counts.UpToDate, ReadyReplicas: counts.Ready, AvailableReplicas: counts.Ready, UnavailableReplicas: max(0, wanted-counts.Ready),
	}}

	if observed || meta.FindStatusCondition(status.Conditions, clusterv1.AvailableCondition) == nil {
		least := wanted - int32(p.Spec.Unavailable)
		setCondition(obj, clusterv1.AvailableCondition, observed && counts.Ready >= least, fmt.Sprintf("fewer than %d nodes are Ready", least))
		setCondition(obj, clusterv1.RemediatingCondition, slices.ContainsFunc(group.Workers, func(w scope.Worker) bool { return w.Record.Deletion.Cause == model.Unhealthy }), "")
	}
	if _, known := p.Hibernation.Lookup(); known && observed {
		reportWorkersOff(obj, p.WorkersOff())
	}
	if meta.IsStatusConditionTrue(status.Conditions, scope.ConditionHibernated) {
		wanted = 0
	}
	setCondition(obj, clusterv1.MachinesReadyCondition, counts.Ready == counts.Existing, "not all nodes are Ready")
	setCondition(obj, clusterv1.MachinesUpToDateCondition, counts.UpToDate == counts.Existing, "not all machines are as specified")
	setCondition(obj, clusterv1.RollingOutCondition, counts.UpToDate < counts.Existing, "")
	setCondition(obj, clusterv1.ScalingUpCondition, counts.Existing < wanted, "")
	setCondition(obj, clusterv1.ScalingDownCondition, counts.Existing > wanted, "")
	setCondition(obj, clusterv1.PausedCondition, ptr.Deref(obj.Spec.Paused, false), "")
	setCondition(obj, clusterv1.DeletingCondition, obj.DeletionTimestamp != nil, "")

	switch {
	case obj.DeletionTimestamp != nil || counts.Existing > wanted:
		status.SetTypedPhase(clusterv1.MachineDeploymentPhaseScalingDown)
	case counts.Ready < wanted:
		status.SetTypedPhase(clusterv1.MachineDeploymentPhaseScalingUp)
	default:
		status.SetTypedPhase(clusterv1.MachineDeploymentPhaseRunning)
	}
}

func deploymentCounts(obj *clusterv1.MachineDeployment) scope.Counts {
	status := obj.Status
	return scope.Counts{Existing: ptr.Deref(status.Replicas, 0), Ready: ptr.Deref(status.ReadyReplicas, 0), UpToDate: ptr.Deref(status.UpToDateReplicas, 0)}
}
