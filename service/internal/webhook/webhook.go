// Package webhook answers the API server's calls: it refuses at once what the controllers would
// stall on, and converts Cluster API's kinds between their versions.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/giantswarm/microerror"
	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

var scheme = apis.NewScheme()

// New returns the handler of all webhooks. live must not read from a cache, which
// might itself be waiting for a conversion.
func New(live client.Client, settings model.Settings, log logr.Logger) (http.Handler, error) {
	defaulter, err := defaultTopology(live)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for path, handler := range map[string]admission.Handler{
		"/validate": admitter{live, settings}, "/default-topology": defaulter, "/drop-stale-owners": DropStaleOwners(live),
	} {
		hook, err := admission.StandaloneWebhook(&admission.Webhook{Handler: handler}, admission.StandaloneOptions{Logger: log, MetricsPath: path})
		if err != nil {
			return nil, microerror.Mask(err)
		}
		mux.Handle("POST "+path, hook)
	}
	mux.HandleFunc("POST /convert", serveConversion)
	return mux, nil
}

type admitter struct {
	live     client.Client
	settings model.Settings
}

func (a admitter) Handle(ctx context.Context, request admission.Request) admission.Response {
	warnings, err := a.admit(ctx, request)
	if refused, ok := errors.AsType[refusal](err); ok {
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &refused.ErrStatus, Warnings: warnings}}
	}
	switch {
	case err == nil:
		return admission.Allowed("").WithWarnings(warnings...)
	case request.Operation == admissionv1.Delete:
		// As when no replica answers: the controllers hold a deletion that they must not carry out.
		return admission.Allowed("").WithWarnings("the deletion policy could not be checked: " + err.Error())
	}
	return admission.Errored(http.StatusInternalServerError, err)
}

// refusal is a verdict on an object, unlike the API server's answers to our own reads.
type refusal struct{ *apierrors.StatusError }

func (a admitter) admit(ctx context.Context, request admission.Request) (warnings []string, err error) {
	if request.SubResource == "scale" {
		return a.admitScale(ctx, request)
	}
	old, oldErr := parse(request.OldObject.Raw)
	obj, objErr := parse(request.Object.Raw)
	switch err := errors.Join(oldErr, objErr); {
	case err != nil:
		return nil, microerror.Mask(err)
	case obj != nil:
		return Validate(ctx, a.live, a.settings, old, obj)
	case old != nil:
		// The deletion of a collection is asked about item by item, with no name in the request.
		return AdmitDeletion(ctx, a.live, old)
	}
	return nil, nil
}

// admitScale judges `kubectl scale` as the edit of spec.replicas that it is.
func (a admitter) admitScale(ctx context.Context, request admission.Request) ([]string, error) {
	var scale autoscalingv1.Scale
	if err := json.Unmarshal(request.Object.Raw, &scale); err != nil {
		return nil, microerror.Mask(err)
	}
	stored := schema.GroupVersionResource(request.Resource)
	stored.Version = clusterv1.GroupVersion.Version
	kind, err := a.live.RESTMapper().KindFor(stored)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	old := &unstructured.Unstructured{}
	old.SetGroupVersionKind(kind)
	if err := a.live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Name}, old); err != nil {
		return nil, microerror.Mask(err)
	}
	obj := old.DeepCopy()
	if err := unstructured.SetNestedField(obj.Object, int64(scale.Spec.Replicas), "spec", "replicas"); err != nil {
		return nil, microerror.Mask(err)
	}
	return Validate(ctx, a.live, a.settings, old, obj)
}

// parse returns nil for an object that the request does not have.
func parse(raw []byte) (*unstructured.Unstructured, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	obj := &unstructured.Unstructured{}
	return obj, obj.UnmarshalJSON(raw)
}
