package controller

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/azurejson"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/jointoken"
	"github.com/azure-operator/azure-operator/service/internal/resource/network"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/resource/rollout"
	"github.com/azure-operator/azure-operator/service/internal/resource/scaleset"
	"github.com/azure-operator/azure-operator/service/internal/resource/vmo"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// azureMachinePoolReconciler reconciles AzureMachinePools.
type azureMachinePoolReconciler struct{ *common }

func (r azureMachinePoolReconciler) controller() reconcile.Reconciler {
	return newController(r.common, slices.Concat([]chain.Resource[*scope.NodeGroup]{
		placement.New[*scope.NodeGroup](r.deps),
	}, continueOnStall(
		r.ipam.Subnet(),
		network.PoolSubnet(r.deps),
		jointoken.New(r.deps),
		azurejson.Pool(r.deps),
		rollout.Nodes(r.deps),
		vmo.New(r.deps),
		scaleset.New(r.deps),
		rollout.New(r.deps),
		vmo.CleanUp(r.deps),
		dependents.Pool(r.deps),
	)), r.begin, reportAzureMachinePool)
}

func (r azureMachinePoolReconciler) watches(mgr manager.Manager) *builder.Builder {
	kind, list := &expv1.AzureMachinePool{}, &expv1.AzureMachinePoolList{}
	newVersion := updated(func(before, after *infrav1.AzureMachine) bool {
		return before.Annotations[model.RunningVersionAnnotation] != after.Annotations[model.RunningVersionAnnotation]
	})
	return r.watch(mgr, kind).
		Watches(&clusterv1.MachinePool{}, r.named(kind, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&clusterv1.Cluster{}, r.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, r.related(list, byCluster), builder.WithPredicates(becameUsable)).
		Watches(&infrav1.AzureMachine{}, r.related(list, byCluster), builder.WithPredicates(newVersion)).
		Watches(&bootstrapv1.KubeadmConfig{}, r.configured(), builder.WithPredicates(beyondStatus)).
		Watches(&corev1.Secret{}, r.related(list, byCluster)).
		Watches(&v1alpha1.AddressRange{}, r.rangeFreed(list, kind), builder.WithPredicates(deleted))
}

func (r azureMachinePoolReconciler) begin(ctx context.Context, obj *expv1.AzureMachinePool) (*scope.NodeGroup, error) {
	p := &scope.NodeGroup{Base: scope.Base{Object: obj}, AzureMachinePool: obj}
	if err := r.loadState(ctx, &p.Base); err != nil {
		return p, err
	}
	if obj.DeletionTimestamp != nil {
		return p, r.beginDeletion(&p.Base)
	}
	pool, err := r.owningPool(ctx, obj)
	if err != nil {
		return p, err
	}
	if err := r.roomForPool(ctx, pool, obj); err != nil {
		return p, err
	}
	cluster, err := r.activeCluster(ctx, obj.Namespace, pool.Spec.ClusterName)
	if err != nil {
		return p, err
	}
	var infra *infrav1.AzureCluster
	if p.Cluster, infra, err = r.readyInfrastructure(ctx, cluster); err != nil {
		return p, err
	}
	p.MachinePool = pool
	if p.ClusterOwnedIDs, err = state.OwnedIDsOf(ctx, r.deps.Live, infra); err != nil {
		return p, err
	}
	if err := r.readPool(ctx, p); err != nil {
		return p, err
	}
	announce := r.announceRepairs(&p.Base)
	r.placeFor(&p.Base, p.Spec.Placement, hashOf(p.Spec), func(w azure.Write) {
		// The rollout has events of its own for the machines that come and go.
		if w.ID.In("subnets") || (w.ID.Is(model.ScaleSets) && w.Verb != "delete" && !scaleset.Routine(w)) {
			announce(w)
		}
	})

	masters, err := find[infrav1.AzureMachine](ctx, r.deps.Client, obj.Namespace, cluster.Name+model.MastersSuffix)
	if masters != nil {
		if running, err := model.ParseVersion(masters.Annotations[model.RunningVersionAnnotation]); err == nil {
			p.MastersVersion.Set(running)
		}
	}
	return p, err
}

// readPool gives the reconcile its spec, with all that the pool's manifests refer to.
func (r azureMachinePoolReconciler) readPool(ctx context.Context, p *scope.NodeGroup) (err error) {
	if err := r.shareSubnet(ctx, &p.Cluster, p.AzureMachinePool); err != nil {
		return err
	}
	if p.Spec, err = model.NewPool(p.Cluster, p.MachinePool, p.AzureMachinePool); err != nil {
		return scope.Invalid(err)
	}
	p.Placement = p.Spec.Placement
	return cmp.Or(r.readPoolKubeadm(ctx, p), r.readBootstrapData(ctx, p))
}

// readBootstrapData completes the spec of a pool that brings its own custom data.
func (r azureMachinePoolReconciler) readBootstrapData(ctx context.Context, p *scope.NodeGroup) error {
	if p.Spec.BootstrapSecret == "" {
		return nil
	}
	secret, err := r.deps.Secrets(p).Get(ctx, p.Spec.BootstrapSecret)
	if secret != nil {
		p.BootstrapData = secret.Data["value"]
		p.Spec.SupplyBootstrap(p.BootstrapData)
		if err := model.CheckBootstrapSecret(secret); err != nil {
			return scope.Invalid(err)
		}
	}
	return err
}

func (r azureMachinePoolReconciler) owningPool(ctx context.Context, obj *expv1.AzureMachinePool) (*clusterv1.MachinePool, error) {
	if owner := model.OwnerOf(obj, model.KindMachinePool); owner != nil {
		pool, err := find[clusterv1.MachinePool](ctx, r.deps.Client, obj.Namespace, owner.Name)
		if err != nil {
			return nil, err
		}
		if pool != nil && byInfrastructure.value(pool) == obj.Name {
			return pool, awaitAdoption(obj, pool)
		}
	}
	return nil, chain.Pending(reason.WaitingForMachinePool, "waiting for a MachinePool whose infrastructureRef names this AzureMachinePool, and for its Cluster").UntilWoken()
}

func reportAzureMachinePool(obj *expv1.AzureMachinePool, p *scope.NodeGroup, outcome chain.Outcome) {
	if outcome.State == chain.StateDone {
		obj.Status.Ready, obj.Status.Version = true, p.Spec.Version.String()
	}
	machines, observed := p.Machines.Lookup()
	if !observed {
		return
	}
	obj.Status.ProvisioningState = stateOf(machines)
	obj.Status.Replicas, obj.Status.Instances = 0, nil
	for _, m := range machines {
		if m.Node.Ready {
			obj.Status.Replicas++
		}
		obj.Status.Instances = append(obj.Status.Instances, &expv1.AzureMachinePoolInstanceStatus{
			ProviderID: m.ID.ProviderID(), InstanceID: m.ID.Name(), InstanceName: m.ComputerName,
			ProvisioningState: new(infrav1.ProvisioningState(m.State)), LatestModelApplied: m.UpToDate, Version: m.Node.Version,
		})
	}
}
