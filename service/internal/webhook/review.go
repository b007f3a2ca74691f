package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// review collects what is wrong with one object.
type review struct {
	reader   client.Reader
	settings model.Settings
	found    field.ErrorList
	// err is the first read that failed.
	err error
}

func (r *review) refuse(path, format string, args ...any) {
	r.found = append(r.found, problem(path, format, args...))
}

func problem(path, format string, args ...any) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: fmt.Sprintf(format, args...)}
}

// add takes the model's problems with the object that it was asked about.
func (r *review) add(err error) { r.addOf("", err) }

// addOf takes the model's problems with the further object of that kind.
func (r *review) addOf(kind string, err error) {
	for _, p := range problemsOf(err) {
		if p.Kind == kind {
			r.refuse(p.Field, "%s", p.Detail)
		}
	}
}

func problemsOf(err error) []model.Problem {
	if invalid, ok := errors.AsType[*model.InvalidError](err); ok {
		return invalid.Problems
	} else if err != nil {
		return []model.Problem{{Field: "spec", Detail: err.Error()}}
	}
	return nil
}

// refuseMove refuses the settings in which wanted differs from what is recorded, if anything is.
func (r *review) refuseMove(recorded *model.Placement, wanted model.Placement) {
	if recorded != nil {
		r.add(recorded.CheckChange(wanted))
	}
}

// built returns the placement of an object that shows it has things in Azure, or nil. Until
// then a mistake in a fixed field can be mended.
func (r *review) built(ctx context.Context, obj client.Object, provisioned bool) *model.Placement {
	if !provisioned && len(r.ownedIDs(ctx, obj)) == 0 {
		return nil
	}
	placement, _ := model.PlacementOf(obj)
	return placement
}

// ownedIDs returns none for a record that cannot be read, which the object's controller reports.
func (r *review) ownedIDs(ctx context.Context, obj client.Object) []model.ID {
	if obj.GetName() == "" {
		return nil
	}
	ids, err := state.OwnedIDsOf(ctx, r.reader, obj)
	if chain.OutcomeOf(err).State == chain.StateFailed {
		r.read(err)
	}
	return ids
}

// stalled reports whether the spec may differ from Azure, so that a change may be the way back.
func stalled(obj client.Object) bool {
	return meta.IsStatusConditionTrue(scope.ConditionsOf(obj).GetConditions(), chain.ConditionStalled)
}

// withRecord returns a copy of obj that has stored's placement, which `kubectl replace` drops.
func withRecord[O client.Object](stored, obj O) O {
	obj, _ = obj.DeepCopyObject().(O)
	if record, ok := stored.GetAnnotations()[model.PlacementAnnotation]; ok {
		model.Annotate(obj, model.PlacementAnnotation, record)
	}
	return obj
}

// sibling returns the named object, or a blank one if there is none.
func sibling[V any, O interface {
	*V
	client.Object
}](ctx context.Context, r *review, namespace, name string) O {
	obj := O(new(V))
	if name != "" {
		r.read(r.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj))
	}
	return obj
}

func (r *review) read(err error) { r.err = cmp.Or(r.err, microerror.Mask(client.IgnoreNotFound(err))) }
