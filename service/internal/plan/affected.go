package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
)

// bootstrapKinds have no controller, but lead from a Secret to the workers that boot from it.
var bootstrapKinds = []schema.GroupVersionKind{
	bootstrapv1.GroupVersion.WithKind(model.KindKubeadmConfig), bootstrapv1.GroupVersion.WithKind(model.KindKubeadmConfigTemplate),
}

// relative is an object, and the objectNames of those that it mentions.
type relative struct {
	key      memory.Key
	mentions []string
}

// findAffected finds what the request can change: the objects that it touches, whatever
// mentions those, and the whole of any cluster that one of them is a part of.
func (p *Planner) findAffected(ctx context.Context, touched []memory.Key, controllers []Controller) error {
	reached, namespaces, parts := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, controller := range controllers {
		if kind := p.kindOf(controller); strings.HasSuffix(kind.Group, clusterv1.GroupVersion.Group) && kind.Kind != model.KindAzureClusterIdentity {
			parts.Insert(kind.Kind)
		}
	}
	for _, key := range touched {
		// Files often repeat an identity or a Secret that other clusters use too.
		shared := !parts.Has(key.Kind) && (key.Group == "" || strings.HasSuffix(key.Group, clusterv1.GroupVersion.Group))
		if key.Namespace != "" && (!shared || p.changed.Has(key)) {
			reached.Insert(key.String()).Insert(p.clustersOf(ctx, key)...)
			namespaces.Insert(key.Namespace)
		}
	}
	all, err := p.relatives(ctx, sets.List(namespaces), controllers)
	if err != nil {
		return err
	}
	for _, r := range spread(reached, all, parts) {
		if slices.Contains(bootstrapKinds, r.key.GroupVersionKind) {
			continue
		}
		p.affected[r.key] = true
		if err := p.liftHolds(ctx, r.key); err != nil {
			return err
		}
	}
	return p.affectSelectingSets(ctx)
}

// clustersOf names the Cluster, before and after the request, of an object that acts on its machines and that no other mentions.
func (p *Planner) clustersOf(ctx context.Context, key memory.Key) (names []string) {
	after, _ := p.memory.Find(ctx, key) // The request has read it, so this does not leave memory.
	for _, obj := range []client.Object{p.memory.Original(key), after} {
		var cluster string
		switch o := obj.(type) {
		case *clusterv1.Machine:
			cluster = o.Spec.ClusterName
		case *clusterv1.MachineSet:
			cluster = o.Spec.ClusterName
		case *clusterv1.MachineHealthCheck:
			cluster = o.Spec.ClusterName
		default:
			continue
		}
		names = append(names, objectName(model.KindCluster, key.Namespace, cluster))
	}
	return names
}

// spread returns the relatives that are reached, by mentions in either direction among the parts of clusters.
func spread(reached sets.Set[string], all []relative, parts sets.Set[string]) []relative {
	for known := -1; known != reached.Len(); {
		known = reached.Len()
		for _, r := range all {
			if !reached.Has(r.key.String()) && !reached.HasAny(r.mentions...) {
				continue
			}
			reached.Insert(r.key.String())
			for _, other := range r.mentions {
				if kind, _, _ := strings.Cut(other, " "); parts.HasAll(r.key.Kind, kind) {
					reached.Insert(other)
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(r relative) bool { return !reached.Has(r.key.String()) })
}

func (p *Planner) relatives(ctx context.Context, namespaces []string, controllers []Controller) (all []relative, err error) {
	kinds := slices.Clone(bootstrapKinds)
	for _, controller := range controllers {
		kinds = append(kinds, p.kindOf(controller))
	}
	for i, namespace := range namespaces {
		p.onProgress(Progress{"Reading namespaces", i, len(namespaces)})
		for _, kind := range kinds {
			objects, err := p.memory.All(ctx, kind, namespace)
			if err != nil {
				return nil, err
			}
			for _, obj := range objects {
				all = append(all, relative{p.memory.KeyOf(obj), mentions(obj)})
			}
		}
	}
	return all, nil
}

// namingFields are those of a spec that name an object of one kind.
var namingFields = map[string]string{
	"clusterName": model.KindCluster, "server": "MySQLServer", "resourceGroup": "ResourceGroup",
	"dataSecretName": "Secret", "clientSecret": "Secret", "secret": "Secret",
}

func mentions(obj client.Object) (names []string) {
	mention := func(kind string, name any) {
		if text, _ := name.(string); kind != "" && text != "" {
			names = append(names, objectName(kind, obj.GetNamespace(), model.ObjectName(text)))
		}
	}
	var walk func(field string, value any)
	walk = func(field string, value any) {
		switch v := value.(type) {
		case map[string]any:
			kind, _ := v["kind"].(string)
			mention(cmp.Or(kind, namingFields[field]), v["name"])
			for name, member := range v {
				walk(name, member)
			}
		case []any:
			for _, item := range v {
				walk(field, item)
			}
		default:
			mention(namingFields[field], v)
		}
	}
	whole, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // It was decoded from JSON.
	walk("spec", whole["spec"])
	for _, owner := range obj.GetOwnerReferences() {
		mention(owner.Kind, owner.Name)
	}
	if cluster, masters := strings.CutSuffix(obj.GetName(), model.MastersSuffix); masters {
		mention(model.KindCluster, cluster)
	}
	return names
}

func (p *Planner) kindOf(controller Controller) schema.GroupVersionKind {
	return p.memory.KeyOf(controller.Object).GroupVersionKind
}

// affectedOf returns the objects that the controller runs on. Those that other controllers have made are among them.
func (p *Planner) affectedOf(controller Controller) []memory.Key {
	kind := p.kindOf(controller)
	for _, key := range p.memory.Written() {
		if key.GroupVersionKind == kind && p.memory.Original(key) == nil {
			p.affected[key] = true
		}
	}
	ofKind := maps.Clone(p.affected)
	maps.DeleteFunc(ofKind, func(key memory.Key, _ bool) bool { return key.GroupVersionKind != kind })
	return sorted(ofKind)
}

func sorted[V any](objects map[memory.Key]V) []memory.Key {
	names := make(map[memory.Key]string, len(objects))
	for key := range objects {
		names[key] = key.String()
	}
	return slices.SortedFunc(maps.Keys(objects), func(a, b memory.Key) int { return strings.Compare(names[a], names[b]) })
}
