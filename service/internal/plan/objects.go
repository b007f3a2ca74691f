package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/json"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/plan/apply"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/webhook"
)

// applied is an object that the request changes.
type applied struct {
	key     memory.Key
	deleted bool
	// fields are those that change, unless the object is new.
	fields []string
}

func (p *Planner) addApplied(a applied) {
	p.applied, p.changed = append(p.applied, a), p.changed.Insert(a.key)
}

// apply stores in memory what applying the manifest would leave, unless the schema or the webhook would refuse it.
func (p *Planner) apply(ctx context.Context, key memory.Key, m Manifest, mode apply.Mode) error {
	manifest, live := m.DeepCopy(), &unstructured.Unstructured{}
	manifest.SetNamespace(key.Namespace)
	live.SetGroupVersionKind(manifest.GroupVersionKind())
	if err := p.live.Get(ctx, key.ObjectKey, live); apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return microerror.Mask(err)
	}
	merged, err := apply.Apply(manifest, live, mode)
	if err != nil {
		return err
	}
	if len(merged.Conflicts) > 0 {
		p.note(p.remark(key, reason.Conflict, "others manage %s, so it must be applied with --force-conflicts", strings.Join(merged.Conflicts, ", ")))
	}
	obj, err := p.typed(merged.Unstructured)
	if err != nil {
		return err
	}
	warnings, err := webhook.Validate(ctx, p.memory, p.deps.Settings, live, merged.Unstructured)
	for _, warning := range warnings {
		p.note(p.remark(key, reason.Warning, "%s", warning))
	}
	if err != nil {
		return causesOf(err)
	}
	defaultVersion(obj)
	return cmp.Or(p.store(ctx, key, obj), p.memory.Remember(merged.Unstructured))
}

// admitDeletion asks the webhook. A refusal is a problem, and the plan goes on with the other objects, as kubectl does.
func (p *Planner) admitDeletion(ctx context.Context, key memory.Key, obj client.Object) (bool, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return false, microerror.Mask(err)
	}
	old := &unstructured.Unstructured{Object: content}
	old.SetGroupVersionKind(key.GroupVersionKind)
	warnings, err := webhook.AdmitDeletion(ctx, p.memory, old)
	for _, warning := range warnings {
		p.note(p.remark(key, reason.Warning, "%s", warning))
	}
	if !apierrors.IsInvalid(err) {
		return err == nil, err
	}
	for _, cause := range split(causesOf(err)) {
		p.plan.Problems = append(p.plan.Problems, p.remark(key, reason.DeletionRefused, "%v", cause))
	}
	return false, nil
}

// typed returns an object as the controllers read it.
func (p *Planner) typed(u *unstructured.Unstructured) (client.Object, error) {
	stored, err := apis.ToStored(u)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	stored.SetManagedFields(nil)
	empty, err := p.memory.Scheme().New(stored.GroupVersionKind())
	if err != nil {
		return nil, microerror.Mask(err)
	}
	text, err := stored.MarshalJSON()
	if err != nil {
		return nil, microerror.Mask(err)
	}
	unknown, err := json.UnmarshalStrict(text, empty)
	if stored.GroupVersionKind().Group != corev1.GroupName {
		unknown = nil // The manifest's were named by its schema, and the live object may be of a later release's.
	}
	obj, _ := empty.(client.Object)
	return obj, errors.Join(append(unknown, err)...)
}

// causesOf turns a refusal into one error for each field.
func causesOf(err error) error {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || !apierrors.IsInvalid(err) || status.Status().Details == nil {
		return err
	}
	var errs []error
	for _, cause := range status.Status().Details.Causes {
		errs = append(errs, fmt.Errorf("%s: %s", cause.Field, cause.Message))
	}
	if len(errs) == 0 {
		return err
	}
	return errors.Join(errs...)
}

func (p *Planner) store(ctx context.Context, key memory.Key, obj client.Object) error {
	current, err := p.memory.Find(ctx, key)
	if err != nil {
		return err
	}
	if p.changed.Has(key) {
		p.note(p.remark(key, reason.Repeated, "it is written more than once, and the last counts"))
		p.applied, p.changed = slices.DeleteFunc(p.applied, func(a applied) bool { return a.key == key }), p.changed.Delete(key)
	}
	if fields := differences(p.memory.Original(key), obj); p.memory.Original(key) == nil || len(fields) > 0 {
		p.addApplied(applied{key: key, fields: fields})
	}
	if current == nil {
		p.checkNamespace(ctx, key.Namespace)
		obj.SetResourceVersion("")
		return microerror.Mask(p.memory.Create(ctx, obj))
	}
	obj.SetUID(current.GetUID())
	obj.SetResourceVersion(current.GetResourceVersion())
	return microerror.Mask(p.memory.Update(ctx, obj))
}

// checkNamespace is no refusal, since pipelines often create the namespace between planning and applying.
func (p *Planner) checkNamespace(ctx context.Context, name string) {
	if name != "" && apierrors.IsNotFound(p.memory.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})) {
		p.note(Remark{Reason: reason.NamespaceMissing, Message: "the namespace " + name + " does not exist: create it before you apply this"})
	}
}

// differences returns the paths at which two objects differ in what users write. There are none to a missing object.
func differences(before, after client.Object) []string {
	if before == nil || after == nil {
		return nil
	}
	var trees [2]map[string]any
	for i, obj := range []client.Object{before, after} {
		annotations := maps.Clone(obj.GetAnnotations())
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		whole, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // It was decoded from JSON.
		trees[i] = map[string]any{"spec": whole["spec"], "data": whole["data"]}
		for name, values := range map[string]map[string]string{"labels": obj.GetLabels(), "annotations": annotations} {
			for key, value := range values {
				trees[i]["metadata."+name+"["+key+"]"] = value
			}
		}
	}
	return differingPaths("", trees[0], trees[1])
}

func differingPaths(prefix string, before, after map[string]any) (paths []string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		was, wasObject := before[name].(map[string]any)
		is, isObject := after[name].(map[string]any)
		if wasObject && isObject {
			paths = append(paths, differingPaths(prefix+name+".", was, is)...)
		} else if !reflect.DeepEqual(before[name], after[name]) {
			paths = append(paths, prefix+name)
		}
	}
	return paths
}

func (p *Planner) reportObjects(ctx context.Context) error {
	for _, a := range p.applied {
		object, original := Object{Action: overlay.Update, Object: a.key.String()}, p.memory.Original(a.key)
		settled, err := p.memory.Find(ctx, a.key)
		switch {
		case err != nil:
			return err
		case a.deleted:
			object.Action = overlay.Delete
		case original == nil:
			object.Action = overlay.Create
		default:
			// Applying a list drops the entries that the operator has added to it, and the operator adds them again.
			lasting := differences(original, settled)
			object.Fields = slices.DeleteFunc(a.fields, func(f string) bool {
				return strings.HasPrefix(f, "spec.networkSpec") && !slices.Contains(lasting, f)
			})
		}
		if object.Action != overlay.Update || len(object.Fields) > 0 {
			p.plan.Objects = append(p.plan.Objects, object)
		}
	}
	return nil
}

func (p *Planner) reportRanges(ctx context.Context) error {
	kind, reported := p.memory.KeyOf(&v1alpha1.AddressRange{}).GroupVersionKind, map[memory.Key]bool{}
	for _, key := range p.memory.Written() {
		if key.GroupVersionKind != kind || reported[key] {
			continue
		}
		reported[key] = true
		settled, err := p.memory.Find(ctx, key)
		if err != nil {
			return err
		}
		was, is := rangeOf(overlay.Delete, p.memory.Original(key)), rangeOf(overlay.Create, settled)
		for _, r := range []Range{was, is} {
			if r.CIDR != "" && was.CIDR != is.CIDR {
				p.plan.Ranges = append(p.plan.Ranges, r)
			}
		}
	}
	return nil
}

func rangeOf(action overlay.Action, obj client.Object) Range {
	claim, exists := obj.(*v1alpha1.AddressRange)
	if !exists {
		return Range{}
	}
	holder := claim.Spec.Holder
	return Range{Action: action, CIDR: claim.Spec.CIDR, Object: objectName(holder.Kind, holder.Namespace, holder.Name), Subnet: holder.Subnet}
}
