package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/giantswarm/microerror"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/azure-operator/azure-operator/pkg/apis/crd"
)

// Definitions returns the CRDs of this release. The caller must not change them.
var Definitions = sync.OnceValue(crd.All)

// kind is one version of one of the Definitions.
type kind struct {
	schema.GroupVersionKind
	namespaced bool
	structure  *structural.Structural
	validator  validation.SchemaValidator
	// rules returns nil for a schema that has none.
	rules        func() *cel.Validator
	fieldManager func() (*managedfields.FieldManager, error)
}

// kinds compile each schema once, when it is first needed. That costs far more than checking an object does.
var kinds = sync.OnceValue(func() map[schema.GroupVersionKind]func() (kind, error) {
	all := map[schema.GroupVersionKind]func() (kind, error){}
	for _, definition := range Definitions() {
		for _, version := range definition.Spec.Versions {
			gvk := schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind}
			all[gvk] = sync.OnceValues(func() (kind, error) { return compile(gvk, definition.Spec.Scope, version.Schema.OpenAPIV3Schema) })
		}
	}
	return all
})

// kindOf reports false for a kind that is built into Kubernetes.
func kindOf(gvk schema.GroupVersionKind) (k kind, custom bool, err error) {
	compiled, custom := kinds()[gvk]
	if custom {
		k, err = compiled()
	}
	return k, custom, err
}

func compile(gvk schema.GroupVersionKind, scope apiextensionsv1.ResourceScope, openAPI *apiextensionsv1.JSONSchemaProps) (kind, error) {
	k := kind{GroupVersionKind: gvk, namespaced: scope == apiextensionsv1.NamespaceScoped}
	var props apiextensions.JSONSchemaProps
	var errs [3]error
	errs[0] = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(openAPI, &props, nil)
	k.structure, errs[1] = structural.NewStructural(&props)
	k.validator, _, errs[2] = validation.NewSchemaValidator(&props)
	k.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(k.structure, true, celconfig.PerCallLimit) })
	k.fieldManager = sync.OnceValues(k.newFieldManager)
	return k, microerror.Mask(errors.Join(errs[:]...))
}

// checkFields names the fields of a manifest that its kind does not have.
func (k kind) checkFields(manifest *unstructured.Unstructured) error {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(manifest.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return microerror.Mask(fmt.Errorf("metadata: %w: put numbers, true and false in quotes in labels and annotations", err))
	}
	unknown = append(unknown, pruning.PruneWithOptions(manifest.DeepCopy().Object, k.structure, true,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	var errs []error
	for _, path := range unknown {
		errs = append(errs, fmt.Errorf("%s: unknown field: check its spelling and indentation against `kubectl explain %s`", path, k.Kind))
	}
	return errors.Join(errs...)
}

// admit fills in the schema's defaults, and returns all that the schema then refuses. old is nil for a new object.
func (k kind) admit(obj, old *unstructured.Unstructured) error {
	defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, k.structure)
	defaulting.Default(obj.Object, k.structure)

	found := slices.Concat(
		apivalidation.ValidateObjectMetaAccessor(obj, k.namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, obj.Object, k.validator),
		listtype.ValidateListSetsAndMaps(nil, k.structure, obj.Object),
	)
	if rules := k.rules(); rules != nil && len(found) == 0 {
		var before any
		if old != nil {
			before = old.Object
		}
		found, _ = rules.Validate(context.Background(), nil, k.structure, obj.Object, before, celconfig.RuntimeCELCostBudget)
	}
	var errs []error
	for _, problem := range found {
		if problem.Type != field.ErrorTypeNotSupported {
			problem.BadValue = field.OmitValueType{} // It may be a file's content, or a password.
		}
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}
