package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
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

var (
	// modelProblem matches "[Kind name: ]path: text".
	modelProblem = regexp.MustCompile(`(?s)^(?:([A-Z]\w+) \S*: )?(.+?): (.*)$`)
	// movedSetting matches what Placement.CheckChange says of a setting that has a path.
	movedSetting = regexp.MustCompile(`(?s)^(?:the Cluster's )?(spec\.\S+) (.*)$`)
)

// add takes the model's problems with the object that it was asked about.
func (r *review) add(err error) { r.addOf("", err) }

// addOf takes the model's problems with the further object of that kind.
func (r *review) addOf(kind string, err error) {
	for _, text := range problemsOf(err) {
		if parts := modelProblem.FindStringSubmatch(text); parts == nil {
			r.refuse("spec", "%s", text)
		} else if parts[1] == kind {
			r.refuse(parts[2], "%s", parts[3])
		}
	}
}

func problemsOf(err error) []string {
	if invalid, ok := errors.AsType[*model.InvalidError](err); ok {
		return invalid.Problems
	} else if err != nil {
		return []string{err.Error()}
	}
	return nil
}

// refuseMove refuses the settings in which wanted differs from what is recorded, if anything is.
func (r *review) refuseMove(recorded *model.Placement, wanted model.Placement) {
	if recorded == nil {
		return
	}
	for _, text := range problemsOf(recorded.CheckChange(wanted)) {
		if parts := movedSetting.FindStringSubmatch(text); parts != nil {
			r.refuse(parts[1], "%s", parts[2])
		} else if strings.Contains(text, "subnet") {
			r.refuse("spec.networkSpec.subnets", "%s", text)
		} else {
			r.refuse("spec", "%s", text)
		}
	}
}

// built returns the placement of an object that shows it has things in Azure, or nil. Until
// then a mistake in a fixed field can be mended.
func built(obj client.Object, provisioned bool) *model.Placement {
	if !provisioned && len(model.OwnedIDsOf(obj)) == 0 {
		return nil
	}
	placement, _ := model.PlacementOf(obj)
	return placement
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
