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
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/pass"
	"github.com/azure-operator/azure-operator/service/internal/resource/addons"
	"github.com/azure-operator/azure-operator/service/internal/resource/azurejson"
	"github.com/azure-operator/azure-operator/service/internal/resource/certificates"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/identity"
	"github.com/azure-operator/azure-operator/service/internal/resource/masters"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
)

// AzureMachine returns the controller of AzureMachines, each of which is a cluster's control plane.
func (s *Set) AzureMachine() reconcile.Reconciler {
	return newController(s, []chain.Resource[*pass.Masters]{
		placement.New[*pass.Masters](s.deps),
		certificates.New(s.deps),
		certificates.Kubeconfig(s.deps),
		identity.New(s.deps),
		azurejson.Masters(s.deps),
		masters.New(s.deps),
		addons.New(s.deps),
		dependents.Masters(s.deps),
	}, s.beginAzureMachine, reportAzureMachine)
}

func (s *Set) watchAzureMachines(mgr manager.Manager) *builder.Builder {
	list := &infrav1.AzureMachineList{}
	return s.watch(mgr, &infrav1.AzureMachine{}).
		Watches(&clusterv1.Cluster{}, s.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, s.related(list, byCluster), builder.WithPredicates(becameUsable)).
		Watches(&controlplanev1.KubeadmControlPlane{}, s.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&expv1.AzureMachinePool{}, s.related(list, byCluster), builder.WithPredicates(deleted)).
		Watches(&corev1.Secret{}, s.related(list, byCluster))
}

func (s *Set) beginAzureMachine(ctx context.Context, obj *infrav1.AzureMachine) (*pass.Masters, error) {
	p := &pass.Masters{Base: pass.Base{Object: obj}, AzureMachine: obj, Revision: pass.Revision(obj)}
	if obj.DeletionTimestamp != nil {
		return p, s.beginDeletion(&p.Base)
	}
	if err := model.CheckMastersName(obj.Name); err != nil {
		return p, pass.Invalid(err)
	}
	cluster, err := s.livingCluster(ctx, obj.Namespace, clusterOf(obj))
	if err != nil {
		return p, err
	}
	if err := awaitAdoption(obj, cluster); err != nil {
		return p, err
	}

	// A mistake here is reported at once, not after the wait for the infrastructure.
	var waiting error
	p.Cluster, _, waiting = s.standingInfrastructure(ctx, cluster)
	if p.Spec, err = model.NewMasters(p.Cluster, obj); err != nil {
		return p, pass.Invalid(err)
	}
	if waiting != nil {
		return p, waiting
	}
	p.Placement = p.Spec.Placement
	if err := s.readMastersKubeadm(ctx, p); err != nil {
		return p, err
	}
	intent := mastersIntent(p)
	announce := s.announceRepairs(obj, intent)
	s.placeFor(&p.Base, p.Spec.Placement, intent, func(w azure.Write) {
		// Away from rest, the state machine says for itself what it does.
		if obj.Annotations[model.StageAnnotation] == string(masters.DeploymentCompleted) {
			announce(w)
		}
	})
	return p, nil
}

// mastersIntent covers the subnets, on which the masters' identity has roles.
func mastersIntent(p *pass.Masters) intent {
	return intentOf(struct {
		Machine  model.Machine
		Replicas int
		Subnets  []model.Subnet
	}{p.Spec.Machine, p.Spec.Replicas, p.Cluster.Network.Subnets()})
}

func reportAzureMachine(obj *infrav1.AzureMachine, p *pass.Masters, outcome chain.Outcome) {
	obj.Status.Ready = obj.Status.Ready || outcome.State == chain.StateDone
	reportIntent(obj, mastersIntent(p), outcome)
	if obj.Annotations[model.KubeadmAnnotation] != "" {
		putCondition(obj, metav1.Condition{Type: pass.ConditionObserved, Status: metav1.ConditionTrue, Reason: pass.ConditionObserved, Message: p.Revision})
	}
	if stage, known := p.Stage.Lookup(); known {
		conditions := pass.ConditionsOf(obj).GetConditions()
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type: "Stage", Status: metav1.ConditionTrue, Reason: stage.Name, Message: "since " + stage.Since.UTC().Format(time.RFC3339),
		})
		meta.FindStatusCondition(conditions, "Stage").LastTransitionTime = metav1.NewTime(stage.Since)
		pass.ConditionsOf(obj).SetConditions(conditions)
	}
	machines, observed := p.Machines.Lookup()
	if !observed {
		return
	}
	obj.Status.VMState = stateOf(machines)
	for i := range model.MaxMasters {
		ready, upToDate := pass.MasterConditions(i)
		at := slices.IndexFunc(machines, func(m pass.Machine) bool { return m.Index == i })
		if at < 0 {
			removeConditions(obj, ready, upToDate)
			continue
		}
		m := machines[at]
		setCondition(obj, ready, m.Node.Ready, m.ComputerName+" "+cmp.Or(m.Node.Problem, "has not joined, or the API does not answer"))
		if m.Node.ControlPlane && m.Node.LacksAddOn() {
			putCondition(obj, metav1.Condition{Type: ready, Status: metav1.ConditionFalse, Reason: pass.ReasonLacksAddOn, Message: m.ComputerName + " " + m.Node.Problem})
		}
		setCondition(obj, upToDate, m.UpToDate, m.ComputerName+" is not as specified")
	}
}
