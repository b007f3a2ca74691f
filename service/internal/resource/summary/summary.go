// Package summary makes a Cluster, a KubeadmControlPlane and a MachinePool wait for what their children wait for.
package summary

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Cluster is done when the infrastructure, the masters and all node groups are.
func Cluster() chain.Resource[*scope.Cluster] {
	return chain.NewResource("summary", func(_ context.Context, p *scope.Cluster) error {
		var errs []error
		if p.AzureCluster != nil {
			errs = append(errs, child(p.AzureCluster))
		}
		if p.ControlPlane != nil {
			errs = append(errs, child(p.ControlPlane))
		}
		if p.AzureMachine != nil {
			errs = append(errs, child(p.AzureMachine), mastersCaughtUp(p.AzureMachine))
		}
		for i := range p.Pools {
			errs = append(errs, child(&p.Pools[i]), resumed(p, &p.Pools[i]))
		}
		for i := range p.Deployments {
			errs = append(errs, child(&p.Deployments[i]), resumed(p, &p.Deployments[i]))
		}
		return chain.Join(append(errs, topologyApplied(p.Object))...)
	}, nil)
}

// topologyApplied waits for the objects that a class makes or upgrades only after others. It does not for an upgrade that the user has deferred.
func topologyApplied(cluster *clusterv1.Cluster) error {
	c := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	if c == nil || c.Status == metav1.ConditionTrue || !cluster.Spec.Topology.IsDefined() || strings.HasSuffix(c.Reason, "UpgradeDeferred") {
		return nil
	}
	return chain.Pending(reason.ApplyingTopology, "%s", strings.NewReplacer("\n  * ", "; ").Replace(c.Message))
}

// ControlPlane is done when its AzureMachine is.
func ControlPlane() chain.Resource[*scope.ControlPlane] {
	return chain.NewResource("summary", func(_ context.Context, p *scope.ControlPlane) error {
		masters := p.AzureMachine
		err := chain.Join(child(masters), mastersCaughtUp(masters))
		// Most of what it is asked for is in annotations. A wait is passed on all the same, since it tells of progress.
		if chain.OutcomeOf(err).State != chain.StatePending && !observed.Current(masters, scope.ConditionsOf(masters).GetConditions()) {
			return notYet(masters)
		}
		return err
	}, nil)
}

// MachinePool is done when its AzureMachinePool is.
func MachinePool() chain.Resource[*scope.MachinePool] {
	return chain.NewResource("summary", func(_ context.Context, p *scope.MachinePool) error {
		if p.AzureMachinePool == nil {
			return nil
		}
		return chain.Join(child(p.AzureMachinePool), poolCaughtUp(p))
	}, nil)
}

func child(obj client.Object) error {
	kind, conditions := scope.Kind(obj), scope.ConditionsOf(obj).GetConditions()
	ready := meta.FindStatusCondition(conditions, chain.ConditionReady)
	switch {
	case ready == nil || (ready.ObservedGeneration != 0 && ready.ObservedGeneration != obj.GetGeneration()):
		return notYet(obj)
	case ready.Status == metav1.ConditionTrue && observed.EarlierGeneration(obj, conditions):
		return notYet(obj)
	case ready.Status == metav1.ConditionTrue:
		return nil
	}
	// A message that a child has passed on from its own already names the object to look at.
	message := ready.Message
	if !strings.HasPrefix(message, model.KindAzureMachinePool+" ") && !strings.HasPrefix(message, model.KindAzureMachine+" ") {
		message = kind + " " + obj.GetName() + ": " + message
	}
	if meta.IsStatusConditionTrue(conditions, chain.ConditionStalled) {
		return chain.Stalled(ready.Reason, "%s", message).Because(scope.DependsOn(obj))
	}
	return chain.Pending(ready.Reason, "%s", message).Because(scope.DependsOn(obj)).UntilWoken()
}

func notYet(obj client.Object) error {
	return scope.WaitingFor(scope.Kind(obj), obj.GetName(), " to observe its spec").UntilWoken()
}

// The version and the number of machines are not in the spec of Azure's kinds, so right
// after an edit their Ready is stale. The next two compare what runs with what is wanted.

func mastersCaughtUp(masters *infrav1.AzureMachine) error {
	if model.HibernationPhaseOf(masters) == model.Hibernated {
		return nil
	}
	annotations := masters.Annotations
	wanted, _ := model.ParseVersion(annotations[model.VersionAnnotation])
	if annotations[model.RunningVersionAnnotation] != wanted.String() || scope.CountMasters(masters).Ready != model.WantedMasters(masters) {
		return notYet(masters)
	}
	return nil
}

func poolCaughtUp(p *scope.MachinePool) error {
	if hibernated(p.AzureMachinePool) {
		return nil
	}
	spec, status := p.Object.Spec, p.AzureMachinePool.Status
	wanted, _ := model.ParseVersion(spec.Template.Spec.Version)
	if status.Version != wanted.String() || status.Replicas != ptr.Deref(spec.Replicas, 1) {
		return notYet(p.AzureMachinePool)
	}
	return nil
}

// resumed waits for a group that is Ready only because it has yet to see that its cluster has started.
func resumed(p *scope.Cluster, group client.Object) error {
	if hibernated(group) && !p.Hibernation().WorkersOff() {
		return notYet(group)
	}
	return nil
}

func hibernated(group client.Object) bool {
	return meta.IsStatusConditionTrue(scope.ConditionsOf(group).GetConditions(), scope.ConditionHibernated)
}
