package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/plan/apply"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Request is what a user means to do.
type Request struct {
	Manifests []Manifest
	// Namespace is that of manifests which name none.
	Namespace string
	// Delete has the objects deleted. Otherwise they are applied in the Mode.
	Delete bool
	Mode   apply.Mode
	// Prune has the live objects deleted that the manifests leave out. Only and Selector, if they
	// are set, limit those to a namespace and to some labels.
	Prune    bool
	Only     string
	Selector labels.Selector
	// Watched is the daemon's only namespace, if it has one.
	Watched string
	// NoLimit lifts MaxClusters and MaxObjects.
	NoLimit bool
	// OnProgress, if set, hears how far the plan is, many times a second.
	OnProgress func(Progress)
}

// Progress is how far one step of a plan is. Total is zero for a step that counts nothing.
type Progress struct {
	Step        string
	Done, Total int
}

// ordered deletes ResourceGroups last, or the webhook would warn of servers that the request deletes too.
func (r Request) ordered() []Manifest {
	var others, groups []Manifest
	for _, m := range r.Manifests {
		if r.Delete && m.GetKind() == "ResourceGroup" {
			groups = append(groups, m)
		} else {
			others = append(others, m)
		}
	}
	return append(others, groups...)
}

// Manifest is an object, and the file that it came from.
type Manifest struct {
	*unstructured.Unstructured
	File string
}

var (
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	machineKind   = clusterv1.GroupVersion.WithKind("Machine")
)

// carryOut does in memory what kubectl would, and returns the objects that this touches. Its error lists every mistake.
func (p *Planner) carryOut(ctx context.Context, request Request, controllers []Controller) (touched []memory.Key, err error) {
	var mistakes mistakesError
	var unrelated []string
	manifests := p.asAdopted(request)
	p.setsConfigMaps = request.setsConfigMaps()
	for i, m := range manifests {
		p.onProgress(Progress{"Checking the manifests", i, len(manifests)})
		key, related, err := p.identify(ctx, m, request)
		switch {
		case err != nil:
		case !related:
			unrelated = append(unrelated, m.GetKind())
		case request.Delete:
			var deleted []memory.Key
			deleted, err = p.delete(ctx, key, controllers)
			touched = append(touched, deleted...)
		default:
			err = p.apply(ctx, key, m, request.Mode)
			touched = append(touched, key)
		}
		for _, mistake := range split(err) {
			mistakes = append(mistakes, Remark{File: m.File, Object: key.String(), Reason: reason.InvalidSpec, Message: mistake.Error()})
		}
	}
	if len(unrelated) > 0 {
		kinds := slices.Compact(slices.Sorted(slices.Values(unrelated)))
		p.note(Remark{Reason: reason.NotPlanned, Message: "the operator does not read these kinds, so they are left out: " + strings.Join(kinds, ", ")})
	}
	if len(mistakes) > 0 {
		return nil, microerror.Mask(mistakes)
	}
	p.onProgress(Progress{Step: "Looking for objects that the input leaves out"})
	pruned, err := p.prune(ctx, request, controllers)
	return append(touched, pruned...), err
}

func split(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // Only a list that nothing was added to is one.
		return joined.Unwrap()
	} else if err != nil {
		return []error{err}
	}
	return nil
}

// identify returns the key under which a manifest's object is stored, and whether the operator reads its kind.
func (p *Planner) identify(ctx context.Context, m Manifest, request Request) (key memory.Key, related bool, err error) {
	key = memory.Key{GroupVersionKind: m.GroupVersionKind(), ObjectKey: client.ObjectKeyFromObject(m)}
	stored, related := storedKind(key.GroupVersionKind)
	if !related {
		related, err = p.isSetsConfigMap(ctx, m, request)
	}
	if !related && !resemblesOurs(key.GroupVersionKind) {
		return key, false, err
	}
	mapping, err := p.live.RESTMapper().RESTMapping(key.GroupKind(), key.Version)
	switch {
	case meta.IsNoMatchError(err):
		return key, false, unknownKind(key.GroupVersionKind)
	case err != nil || !related:
		return key, false, err
	case key.Name == "":
		return key, true, errors.New("metadata.name: is missing")
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		key.Namespace = ""
	case key.Namespace == "":
		key.Namespace = request.Namespace
	}
	key.GroupVersionKind, p.files[memory.Key{GroupVersionKind: stored, ObjectKey: key.ObjectKey}] = stored, m.File
	if request.Watched != "" && key.Namespace != "" && key.Namespace != request.Watched && stored != secretKind {
		return key, true, fmt.Errorf("metadata.namespace: the daemon watches only %s, and would not see this", request.Watched)
	}
	return key, true, nil
}

// unknownKind says what to do about a kind, or a version of one, that the management cluster does not serve.
func unknownKind(kind schema.GroupVersionKind) error {
	remedy := "check its spelling, and that the operator supports it"
	if kind.Kind == "HelmChartProxy" || kind.Kind == "HelmReleaseProxy" {
		remedy = `install the chart with Flux or Argo CD, as "Helm charts" in docs/add-ons.md shows`
	}
	for _, definition := range apply.Definitions() {
		if stored := storedKindOf(definition); strings.EqualFold(stored.Kind, kind.Kind) {
			remedy = fmt.Sprintf("the operator's is %s in %s", stored.Kind, stored.GroupVersion())
		}
	}
	return fmt.Errorf("the management cluster has no kind %s in %s: %s", kind.Kind, kind.GroupVersion(), remedy)
}

// storedKind returns the version in which the operator reads a kind, if it does.
func storedKind(kind schema.GroupVersionKind) (schema.GroupVersionKind, bool) {
	for _, definition := range apply.Definitions() {
		if stored := storedKindOf(definition); stored.GroupKind() == kind.GroupKind() {
			return stored, true
		}
	}
	return kind, kind == secretKind || kind == namespaceKind
}

func storedKindOf(definition *apiextensionsv1.CustomResourceDefinition) schema.GroupVersionKind {
	spec := definition.Spec
	i := slices.IndexFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	return schema.GroupVersionKind{Group: spec.Group, Version: spec.Versions[i].Name, Kind: spec.Names.Kind}
}

// resemblesOurs reports whether a kind may be one of the operator's with a typing error.
func resemblesOurs(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(apply.Definitions(), func(definition *apiextensionsv1.CustomResourceDefinition) bool {
		return strings.EqualFold(definition.Spec.Group, kind.Group) || strings.EqualFold(definition.Spec.Names.Kind, kind.Kind)
	})
}

// delete returns the objects that would be deleted. A namespace takes its own along, and a MachineSet its Machines.
func (p *Planner) delete(ctx context.Context, key memory.Key, controllers []Controller) (deleted []memory.Key, err error) {
	obj, err := p.memory.Find(ctx, key)
	if obj == nil {
		if err == nil && p.memory.Original(key) == nil {
			p.note(p.remark(key, reason.NotFound, "it does not exist"))
		}
		return nil, err
	}
	if admitted, err := p.admitDeletion(ctx, key, obj); !admitted {
		return nil, err
	}
	var dependents []client.Object
	switch o := obj.(type) {
	case *corev1.Namespace:
		dependents, err = p.contentsOf(ctx, o, controllers)
	case *clusterv1.MachineSet:
		dependents, err = p.memory.All(ctx, machineKind, key.Namespace)
		dependents = slices.DeleteFunc(dependents, func(m client.Object) bool { return !metav1.IsControlledBy(m, o) })
	}
	if err != nil {
		return nil, err
	}
	for _, obj := range append([]client.Object{obj}, dependents...) {
		if err := p.memory.Delete(ctx, obj); err != nil {
			return nil, microerror.Mask(err)
		}
		deleted = append(deleted, p.memory.KeyOf(obj))
	}
	p.addApplied(applied{key: key, deleted: true})
	return deleted, nil
}

// contentsOf returns the reconciled objects of a namespace that is about to be deleted.
func (p *Planner) contentsOf(ctx context.Context, namespace *corev1.Namespace, controllers []Controller) (objects []client.Object, err error) {
	namespace.SetFinalizers([]string{string(corev1.FinalizerKubernetes)}) // It stays for as long as its objects do.
	if err := p.memory.Update(ctx, namespace); err != nil {
		return nil, microerror.Mask(err)
	}
	for _, controller := range controllers {
		contents, err := p.memory.All(ctx, p.kindOf(controller), namespace.Name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, contents...)
	}
	return objects, nil
}
