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
	"github.com/azure-operator/azure-operator/service/internal/pass"
	"github.com/azure-operator/azure-operator/service/internal/resource/azurejson"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/jointoken"
	"github.com/azure-operator/azure-operator/service/internal/resource/network"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/resource/rollout"
	"github.com/azure-operator/azure-operator/service/internal/resource/scaleset"
	"github.com/azure-operator/azure-operator/service/internal/resource/vmo"
)

// AzureMachinePool returns the controller of AzureMachinePools.
func (s *Set) AzureMachinePool() reconcile.Reconciler {
	return newController(s, slices.Concat([]chain.Resource[*pass.Pool]{
		placement.New[*pass.Pool](s.deps),
	}, despiteStalls(
		s.ipam.Subnet(),
		network.PoolSubnet(s.deps),
		jointoken.New(s.deps),
		azurejson.Pool(s.deps),
		rollout.Nodes(s.deps),
		vmo.New(s.deps),
		scaleset.New(s.deps),
		rollout.New(s.deps),
		vmo.CleanUp(s.deps),
		dependents.Pool(s.deps),
	)), s.beginAzureMachinePool, reportAzureMachinePool)
}

func (s *Set) watchAzureMachinePools(mgr manager.Manager) *builder.Builder {
	kind, list := &expv1.AzureMachinePool{}, &expv1.AzureMachinePoolList{}
	newVersion := updated(func(before, after *infrav1.AzureMachine) bool {
		return before.Annotations[model.RunningVersionAnnotation] != after.Annotations[model.RunningVersionAnnotation]
	})
	return s.watch(mgr, kind).
		Watches(&clusterv1.MachinePool{}, s.named(kind, byInfrastructure), builder.WithPredicates(beyondStatus)).
		Watches(&clusterv1.Cluster{}, s.related(list, byCluster), builder.WithPredicates(beyondStatus)).
		Watches(&infrav1.AzureCluster{}, s.related(list, byCluster), builder.WithPredicates(becameUsable)).
		Watches(&infrav1.AzureMachine{}, s.related(list, byCluster), builder.WithPredicates(newVersion)).
		Watches(&bootstrapv1.KubeadmConfig{}, s.configured(), builder.WithPredicates(beyondStatus)).
		Watches(&corev1.Secret{}, s.related(list, byCluster)).
		Watches(&v1alpha1.AddressRange{}, s.rangeFreed(list, kind), builder.WithPredicates(deleted))
}

func (s *Set) beginAzureMachinePool(ctx context.Context, obj *expv1.AzureMachinePool) (*pass.Pool, error) {
	p := &pass.Pool{Base: pass.Base{Object: obj}, AzureMachinePool: obj}
	if obj.DeletionTimestamp != nil {
		return p, s.beginDeletion(&p.Base)
	}
	pool, err := s.owningPool(ctx, obj)
	if err != nil {
		return p, err
	}
	if err := s.roomForPool(ctx, pool, obj); err != nil {
		return p, err
	}
	cluster, err := s.livingCluster(ctx, obj.Namespace, pool.Spec.ClusterName)
	if err != nil {
		return p, err
	}
	var infra *infrav1.AzureCluster
	if p.Cluster, infra, err = s.standingInfrastructure(ctx, cluster); err != nil {
		return p, err
	}
	p.MachinePool, p.Inherited = pool, model.ClaimsOf(infra)
	if err := s.readPool(ctx, p); err != nil {
		return p, err
	}
	intent := intentOf(p.Spec)
	announce := s.announceRepairs(obj, intent)
	s.placeFor(&p.Base, p.Spec.Placement, intent, func(w azure.Write) {
		// The rollout has events of its own for the machines that come and go.
		if w.ID.In("subnets") || (w.ID.Is(model.ScaleSets) && w.Verb != "delete" && !scaleset.Routine(w)) {
			announce(w)
		}
	})

	masters, err := find[infrav1.AzureMachine](ctx, s.deps.Client, obj.Namespace, cluster.Name+model.MastersSuffix)
	if masters != nil {
		if running, err := model.ParseVersion(masters.Annotations[model.RunningVersionAnnotation]); err == nil {
			p.MastersVersion.Set(running)
		}
	}
	return p, err
}

// readPool gives the pass its spec, with all that the pool's manifests refer to.
func (s *Set) readPool(ctx context.Context, p *pass.Pool) (err error) {
	if err := s.shareSubnet(ctx, &p.Cluster, p.AzureMachinePool); err != nil {
		return err
	}
	if p.Spec, err = model.NewPool(p.Cluster, p.MachinePool, p.AzureMachinePool); err != nil {
		return pass.Invalid(err)
	}
	p.Placement = p.Spec.Placement
	return cmp.Or(s.readPoolKubeadm(ctx, p), s.readBootstrapData(ctx, p))
}

// readBootstrapData completes the spec of a pool that brings its own custom data.
func (s *Set) readBootstrapData(ctx context.Context, p *pass.Pool) error {
	if p.Spec.BootstrapSecret == "" {
		return nil
	}
	secret, err := s.usersSecret(ctx, &p.Base, p.Spec.BootstrapSecret)
	if secret != nil {
		p.BootstrapData = secret.Data["value"]
		p.Spec.SupplyBootstrap(p.BootstrapData)
		if err := model.CheckBootstrapSecret(secret); err != nil {
			return pass.Invalid(err)
		}
	}
	return err
}

func (s *Set) owningPool(ctx context.Context, obj *expv1.AzureMachinePool) (*clusterv1.MachinePool, error) {
	if owner := model.OwnerOf(obj, model.KindMachinePool); owner != nil {
		pool, err := find[clusterv1.MachinePool](ctx, s.deps.Client, obj.Namespace, owner.Name)
		if err != nil {
			return nil, err
		}
		if pool != nil && byInfrastructure.value(pool) == obj.Name {
			return pool, awaitAdoption(obj, pool)
		}
	}
	return nil, chain.Pending("WaitingForMachinePool", "waiting for a MachinePool whose infrastructureRef names this AzureMachinePool, and for its Cluster").UntilWoken()
}

func reportAzureMachinePool(obj *expv1.AzureMachinePool, p *pass.Pool, outcome chain.Outcome) {
	reportIntent(obj, intentOf(p.Spec), outcome)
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
