package machinedeployment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// MachineSets makes a MachineSet the controller of the Machines that were made from one spec. A set only
// records that, for the tools that walk from a Machine to its MachineDeployment. It decides nothing.
func MachineSets(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("machinesets", func(ctx context.Context, p *scope.NodeGroup) error {
		s, err := listSets(ctx, deps, machine.Reader(deps), p)
		if err != nil {
			return err
		}
		if p.SpecError == nil {
			if _, err := s.ensure(ctx, p.Spec.Hash()); err != nil {
				return err
			}
		}
		owners := map[string]scope.MachineOwner{}
		p.MachineOwner.Set(func(ctx context.Context, hash string) (scope.MachineOwner, error) {
			if _, known := owners[hash]; !known {
				set, err := s.ensure(ctx, hash)
				if err != nil {
					return scope.MachineOwner{}, err
				}
				owners[hash] = scope.MachineOwner{Ref: model.ControllerRef(set), Labels: labels.Merge(set.Spec.Selector.MatchLabels,
					labels.Set{clusterv1.MachineSetNameLabel: set.Name})}
			}
			return owners[hash], nil
		})
		return nil
	}, func(ctx context.Context, p *scope.NodeGroup) error {
		s, err := listSets(ctx, deps, deps.Live, p)
		for _, set := range s.byName {
			err = cmp.Or(err, deps.Delete(ctx, set))
		}
		return err
	})
}

// machineSets are those of one MachineDeployment.
type machineSets struct {
	deps   *scope.Deps
	group  *scope.NodeGroup
	byName map[string]*clusterv1.MachineSet
}

func listSets(ctx context.Context, deps *scope.Deps, reader client.Reader, p *scope.NodeGroup) (machineSets, error) {
	var list clusterv1.MachineSetList
	err := reader.List(ctx, &list, client.InNamespace(p.Object.GetNamespace()), machine.ManagedBy(p.Object))
	s := machineSets{deps: deps, group: p, byName: map[string]*clusterv1.MachineSet{}}
	for i := range list.Items {
		s.byName[list.Items[i].Name] = &list.Items[i]
	}
	return s, microerror.Mask(err)
}

// templateHash shortens the hash of a spec, which need not be fit for a name.
func templateHash(hash string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(hash))) }

func (s machineSets) nameOf(hash string) string {
	return s.group.Object.GetName() + "-" + templateHash(hash)
}

// ensure returns the set of the spec with that hash.
func (s machineSets) ensure(ctx context.Context, hash string) (*clusterv1.MachineSet, error) {
	name := s.nameOf(hash)
	set, exists := s.byName[name]
	if !exists {
		set = &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.group.Object.GetNamespace(), Name: name}}
		s.describe(set, hash)
		if err := s.deps.Create(ctx, set); apierrors.IsAlreadyExists(err) {
			return nil, awaitSet(name)
		} else if err != nil {
			return nil, err
		}
		s.byName[name] = set
		return set, nil
	}
	// One that was restored with its owner reference is the garbage collector's, and would take new Machines along.
	if set.DeletionTimestamp != nil || (len(set.OwnerReferences) > 0 && !metav1.IsControlledBy(set, s.group.Object)) {
		return nil, chain.Join(s.deps.Delete(ctx, set), awaitSet(name))
	}
	if s.group.SpecError != nil {
		return set, nil
	}
	return set, s.deps.Edit(ctx, set, func() { s.describe(set, hash) })
}

func awaitSet(name string) error {
	return chain.Pending(reason.WaitingForMachines, "waiting for the MachineSet %s to be created", name)
}

// describe keeps the template of an earlier revision as it was. The current one has the highest number.
func (s machineSets) describe(set *clusterv1.MachineSet, hash string) {
	md, current := deploymentOf(s.group), hash == s.group.Spec.Hash()
	selector := labels.Merge(model.DeploymentLabels(md), labels.Set{clusterv1.MachineDeploymentUniqueLabel: templateHash(hash)})
	// Not the MachineDeployment's own labels: a deployment tool would take the set for one of its objects, and prune it.
	set.Labels = labels.Merge(labels.Merge(s.group.Spec.Metadata.Labels, selector), machine.LabelsFor(md, md.Spec.ClusterName))
	set.OwnerReferences = []metav1.OwnerReference{model.ControllerRef(md)}
	set.Spec.ClusterName, set.Spec.Selector = md.Spec.ClusterName, metav1.LabelSelector{MatchLabels: selector}
	set.Spec.Replicas = cmp.Or(set.Spec.Replicas, new(int32(0)))
	if _, limited := s.group.Asked.Lookup(); (current && !limited) || set.Spec.Template.Spec.ClusterName == "" {
		set.Spec.Template = *md.Spec.Template.DeepCopy()
		set.Spec.Template.Labels = labels.Merge(set.Spec.Template.Labels, selector)
	}

	revision := revisionOf(set)
	if current {
		revision = max(revision, 1)
		for _, other := range s.byName {
			if other.Name != set.Name {
				revision = max(revision, revisionOf(other)+1)
			}
		}
	}
	model.Annotate(set, clusterv1.RevisionAnnotation, strconv.Itoa(revision))
}

func revisionOf(set *clusterv1.MachineSet) int {
	revision, _ := strconv.Atoi(set.Annotations[clusterv1.RevisionAnnotation])
	return revision
}

// MachineSetStatus gives each MachineSet its counters, and deletes those of earlier specs that have no Machine left.
func MachineSetStatus(deps *scope.Deps) chain.Resource[*scope.NodeGroup] {
	return chain.NewResource("machinesetstatus", func(ctx context.Context, p *scope.NodeGroup) error {
		status, observed := p.Status.Lookup()
		if !observed {
			return nil
		}
		s, err := listSets(ctx, deps, machine.Reader(deps), p)
		workers, _ := p.Workers.Lookup()
		errs := []error{err}
		for name, set := range s.byName {
			member := func(w scope.Worker) bool { return w.Object.Labels[clusterv1.MachineSetNameLabel] == name }
			counts := status.Count(member)
			if counts.Existing+int32(workers.Lingering) == 0 && p.SpecError == nil && name != s.nameOf(p.Spec.Hash()) {
				errs = append(errs, deps.Delete(ctx, set))
				continue
			}
			staying := status.Count(func(w scope.Worker) bool { return member(w) && w.Staying() }).Existing
			errs = append(errs, report(ctx, deps, set, staying, counts))
		}
		return chain.Join(errs...)
	}, nil)
}

func report(ctx context.Context, deps *scope.Deps, set *clusterv1.MachineSet, replicas int32, counts scope.Counts) error {
	if err := deps.Edit(ctx, set, func() { set.Spec.Replicas = &replicas }); err != nil {
		return client.IgnoreNotFound(err)
	}
	return deps.EditStatus(ctx, set, func() {
		status := &set.Status
		status.ObservedGeneration, status.Selector = set.Generation, labels.FormatLabels(set.Spec.Selector.MatchLabels)
		status.Replicas, status.UpToDateReplicas, status.ReadyReplicas, status.AvailableReplicas = &counts.Existing, &counts.UpToDate, &counts.Ready, &counts.Ready
	})
}
