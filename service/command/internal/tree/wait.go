package tree

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/observed"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Target names an object, with all that is below it.
type Target struct{ Kind, Name string }

// ParseTarget reads KIND/NAME, or the name of a Cluster.
func ParseTarget(text string) (Target, error) {
	kind, name, qualified := strings.Cut(strings.ToLower(text), "/")
	if !qualified {
		return Target{kindCluster, kind}, nil
	}
	kinds := append([]string{kindCluster}, kindOrder...)
	kind, _, _ = strings.Cut(kind, ".") // `kubectl get -o name` adds the group.
	for _, known := range kinds {
		if strings.EqualFold(known, strings.TrimSuffix(kind, "s")) && name != "" {
			return Target{known, name}, nil
		}
	}
	return Target{}, fmt.Errorf("%q is neither a cluster's name nor KIND/NAME, where KIND is one of %s", text, strings.Join(kinds, ", "))
}

// HopelessError says why waiting longer would not help.
type HopelessError struct{ error }

// Hopeless returns a HopelessError.
func Hopeless(format string, args ...any) error { return HopelessError{fmt.Errorf(format, args...)} }

// Awaited returns what keeps the targets, or without any all that is in the namespace, from being as their
// manifests now say. It returns "" if nothing does. live must not read from a cache.
func Awaited(ctx context.Context, live client.Reader, namespace string, targets []Target) (string, error) {
	o, err := list(ctx, paged{live}, Scope{Namespace: namespace})
	if err != nil {
		return "", microerror.Mask(err)
	}
	w := waiter{live: live, objects: o.byKey(), allNamespaces: namespace == ""}
	nodes, err := choose(o.build(""), namespace, targets)
	if err != nil {
		return "", err
	}
	var awaited []string
	for _, node := range nodes {
		what, err := w.check(ctx, node)
		if err != nil {
			return "", err
		} else if what != "" {
			awaited = append(awaited, what)
		}
	}
	if awaited = append(awaited, deletedMachines(o.machines.Items, nodes)...); len(awaited) > 0 {
		return oneLine(awaited[0]), nil
	}
	// All say that they are Ready, but perhaps of earlier manifests.
	for _, node := range nodes {
		if what, err := w.unobserved(ctx, node); what != "" || err != nil {
			return what, err
		}
	}
	return "", nil
}

// choose returns the targets' nodes and all their descendants, parents first.
func choose(roots []Node, namespace string, targets []Target) (chosen []Node, err error) {
	all := flatten(roots...)
	if len(targets) == 0 && len(all) == 0 {
		return nil, Hopeless("there are %s, and no databases", Scope{Namespace: namespace}.Nothing())
	} else if len(targets) == 0 {
		return all, nil
	}
	for _, target := range targets {
		i := slices.IndexFunc(all, func(n Node) bool { return n.key() == key{target.Kind, namespace, target.Name} })
		switch {
		case i < 0 || all[i].State == Missing || all[i].State == Gone:
			return nil, Hopeless("the namespace %s has no %s %s: check its name, and -n", namespace, target.Kind, target.Name)
		case all[i].State == Deleting:
			return nil, Hopeless("the %s %s is being deleted, so it will not become Ready", target.Kind, target.Name)
		}
		chosen = append(chosen, flatten(all[i])...)
	}
	return chosen, nil
}

func flatten(nodes ...Node) (all []Node) {
	for _, node := range nodes {
		all = append(append(all, node), flatten(node.Children...)...)
	}
	return all
}

func (o *objects) byKey() map[key]client.Object {
	all := map[key]client.Object{}
	for _, list := range o.lists() {
		_ = meta.EachListItem(list, func(item runtime.Object) error { // Each is a list of objects.
			if obj, ok := item.(client.Object); ok {
				all[key{model.KindOf(obj), obj.GetNamespace(), obj.GetName()}] = obj
			}
			return nil
		})
	}
	return all
}

type waiter struct {
	live          client.Reader
	objects       map[key]client.Object
	allNamespaces bool
}

// passedOn matches what a parent repeats of a part's stall. The part may have got over it, so only its own status counts.
var passedOn = regexp.MustCompile(`^(AzureCluster|KubeadmControlPlane|AzureMachine|MachineDeployment|MachinePool|AzureMachinePool) \S+: `)

// check returns what one object's own status says is awaited.
func (w waiter) check(ctx context.Context, node Node) (string, error) {
	obj := w.objects[node.key()]
	if obj == nil {
		return w.name(node) + " does not exist", nil
	}
	if paused(obj) {
		return "", Hopeless("%s is paused, so the operator applies no change to it", w.name(node))
	}
	conditions := scope.ConditionsOf(obj).GetConditions()
	ready := meta.FindStatusCondition(conditions, string(Ready))
	switch {
	case ready == nil:
		return w.name(node) + ": waiting for the operator to see it", nil
	case meta.IsStatusConditionTrue(conditions, string(Stalled)) && (len(node.Children) == 0 || !passedOn.MatchString(ready.Message)):
		if what, err := w.unobserved(ctx, node); what != "" || err != nil {
			return what, err
		}
		return "", Hopeless("%s is stalled (%s): %s", w.name(node), ready.Reason, oneLine(ready.Message))
	case !meta.IsStatusConditionTrue(conditions, string(Ready)):
		return w.name(node) + ": " + ready.Message, nil
	case obj.GetDeletionTimestamp() != nil:
		return w.name(node) + " is being deleted", nil
	}
	return "", nil
}

func (w waiter) unobserved(ctx context.Context, node Node) (string, error) {
	obj := w.objects[node.key()]
	changed, err := observed.Changed(ctx, w.live, obj, scope.ConditionsOf(obj).GetConditions())
	if changed == nil {
		return "", err
	}
	return fmt.Sprintf("%s: waiting for the operator to see the change to the %s %s", w.name(node), changed.Kind, changed.Name), nil
}

func (w waiter) name(node Node) string {
	if w.allNamespaces {
		return node.Kind + " " + node.Namespace + "/" + node.Name
	}
	return node.Kind + " " + node.Name
}

// paused reads the manifest, since the condition lasts a moment longer than the pause.
func paused(obj client.Object) bool {
	if cluster, ok := obj.(*capi.Cluster); ok && ptr.Deref(cluster.Spec.Paused, false) {
		return true
	}
	_, annotated := obj.GetAnnotations()[capi.PausedAnnotation]
	return annotated || (slices.Contains([]string{kindGroup, kindServer, kindDatabase, kindRule}, model.KindOf(obj)) && model.Skipped(obj))
}

// deletedMachines finds the requests for a replacement, which change no manifest.
func deletedMachines(machines []capi.Machine, nodes []Node) (awaited []string) {
	managers := sets.New[key]()
	for _, node := range nodes {
		managers.Insert(node.key())
	}
	for i := range machines {
		if m := &machines[i]; m.DeletionTimestamp != nil && managers.Has(managerOf(m)) {
			awaited = append(awaited, "Machine "+m.Name+" is being deleted")
		}
	}
	return awaited
}
