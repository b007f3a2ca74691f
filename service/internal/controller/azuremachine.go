package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/addons"
	"github.com/azure-operator/azure-operator/service/internal/resource/azurejson"
	"github.com/azure-operator/azure-operator/service/internal/resource/certificates"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/identity"
	"github.com/azure-operator/azure-operator/service/internal/resource/image"
	"github.com/azure-operator/azure-operator/service/internal/resource/masters"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/resource/upstream"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// azureMachineReconciler reconciles AzureMachines, each of which is a cluster's control plane.
type azureMachineReconciler struct{ *common }

func (r azureMachineReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Masters]{
		placement.New[*scope.Masters](r.deps),
		upstream.Masters(r.deps),
		certificates.New(r.deps),
		certificates.Kubeconfig(r.deps),
		masters.WithoutSpec(r.deps),
		identity.New(r.deps),
		azurejson.Masters(r.deps),
		image.Watch(),
		masters.Hibernation(r.deps),
		masters.New(r.deps),
		masters.KubeletAccess(r.deps),
		addons.New(r.deps),
		certificates.Rotation(r.deps),
		dependents.Masters(r.deps),
	}, r.begin, reportAzureMachine)
}

func (r azureMachineReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &infrav1.AzureMachineList{}
	rotatedOrGone := predicate.And(notCreated, annotationChanged(model.RotationStepAnnotation))
	return r.watchMachines(r.watch(mgr, &infrav1.AzureMachine{}), &infrav1.AzureMachine{}, list).
		Watches(&clusterv1.Cluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, r.related(list, byCluster), builder.WithPredicates(becameUsable)).
		Watches(&controlplanev1.KubeadmControlPlane{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&expv1.AzureMachinePool{}, r.related(list, byCluster), builder.WithPredicates(rotatedOrGone)).
		Watches(&clusterv1.MachineDeployment{}, r.related(list, byCluster), builder.WithPredicates(rotatedOrGone)).
		Watches(&corev1.Secret{}, r.related(list, byCluster), builder.WithPredicates(exceptGenerated(model.JoinTokenSuffix)))
}

func (r azureMachineReconciler) begin(ctx context.Context, obj *infrav1.AzureMachine) (*scope.Masters, error) {
	p := &scope.Masters{Base: scope.Base{Object: obj}, AzureMachine: obj}
	if model.IsUpstreamMachinePart(obj) {
		return p, chain.ErrNotOurs
	}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	if obj.DeletionTimestamp != nil {
		return p, r.beginDeletion(&p.Base)
	}
	if err := model.CheckMastersName(obj.Name); err != nil {
		return p, scope.Invalid(err)
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, clusterOf(obj))
	if err != nil {
		return p, err
	}
	if err := awaitAdoption(obj, cluster); err != nil {
		return p, err
	}

	p.Owner = cluster

	// A mistake here is reported at once, not after the wait for the infrastructure.
	var waiting error
	p.Cluster, p.Adoption.AzureCluster, waiting = r.readyInfrastructure(ctx, cluster)
	if p.Spec, err = model.NewMasters(p.Cluster, obj); err != nil {
		return p, r.continueMasters(ctx, p, cluster, scope.Invalid(err))
	}
	if waiting != nil {
		return p, r.continueMasters(ctx, p, cluster, waiting)
	}
	p.Placement = p.Spec.Placement
	if err := r.readMastersKubeadm(ctx, p); err != nil {
		return p, r.continueMasters(ctx, p, cluster, err)
	}
	announce := r.announceRepairs(&p.Base)
	r.placeFor(&p.Base, p.Spec.Placement, mastersHash(p), func(w azure.Write) {
		// In every other state, the state machine has events of its own.
		if obj.Annotations[model.StageAnnotation] == string(masters.DeploymentCompleted) && model.HibernationPhaseOf(obj) == "" && (!p.ChangingRoles || !w.ID.Is(model.RoleAssignments)) {
			announce(w)
		}
	})
	return p, nil
}

// mastersHash covers the subnets, on which the masters' identity has roles.
func mastersHash(p *scope.Masters) string {
	return hashOf(struct {
		Machine  model.Machine
		Replicas int
		Subnets  []model.Subnet
	}{p.Spec.Machine, p.Spec.Replicas, p.Cluster.Network.Subnets()})
}

func reportAzureMachine(obj *infrav1.AzureMachine, p *scope.Masters, outcome chain.Outcome) {
	obj.Status.Ready = obj.Status.Ready || outcome.State == chain.StateDone
	reportRights(p)
	reportImage(p)
	reportAddOns(p)
	reportAuthorities(p)
	if stage, known := p.Stage.Lookup(); known {
		conditions := scope.ConditionsOf(obj).GetConditions()
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type: "Stage", Status: metav1.ConditionTrue, Reason: stage.Name, Message: "since " + stage.Since.UTC().Format(time.RFC3339),
		})
		meta.FindStatusCondition(conditions, "Stage").LastTransitionTime = metav1.NewTime(stage.Since)
		scope.ConditionsOf(obj).SetConditions(conditions)
	}
	machines, observed := p.Machines.Lookup()
	if !observed {
		if beingDeleted(obj, outcome) {
			reportDeletedMasters(obj)
		}
		return
	}
	obj.Status.VMState = stateOf(machines)
	for i := range model.MasterIndexes {
		ready, upToDate := scope.MasterConditions(i)
		at := slices.IndexFunc(machines, func(m scope.Machine) bool { return m.Index == i })
		if at < 0 {
			removeConditions(obj, ready, upToDate)
			continue
		}
		m := machines[at]
		setCondition(obj, ready, m.Node.Ready, m.ComputerName+" "+cmp.Or(m.Node.Problem, "has not joined, or the API does not answer"))
		if m.Node.ControlPlane && m.Node.LacksAddOn() {
			putCondition(obj, metav1.Condition{Type: ready, Status: metav1.ConditionFalse, Reason: scope.ReasonLacksAddOn, Message: m.ComputerName + " " + m.Node.Problem})
		}
		setCondition(obj, upToDate, m.UpToDate, m.ComputerName+" is not as specified")
	}
}

func reportDeletedMasters(obj *infrav1.AzureMachine) {
	for i := range model.MasterIndexes {
		if ready, _ := scope.MasterConditions(i); meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), ready) != nil {
			setCondition(obj, ready, false, "the masters are being deleted")
		}
	}
}
