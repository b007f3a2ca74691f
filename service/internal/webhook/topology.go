package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/giantswarm/microerror"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrastructure "github.com/azure-operator/azure-operator/pkg/apis/infrastructure/v1beta1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/topology"
)

// defaultTopology gives a Cluster the defaults of its class's variables. It leaves refusals to Validate, which lets a restored Cluster in.
func defaultTopology(live client.Reader) (admission.Handler, error) {
	upstream, err := topology.NewWebhooks(live)
	return admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if response := upstream.DefaultCluster.Handle(ctx, request); response.Allowed {
			return response
		}
		return admission.Allowed("")
	}), err
}

// otherKind checks policies and the kinds that only a class has, and passes on the databases'.
func (r *review) otherKind(ctx context.Context, stored, obj client.Object) {
	switch o := obj.(type) {
	case *clusterv1.ClusterClass:
		r.add(model.CheckClusterClass(o))
	case *infrav1.AzureClusterTemplate:
		r.add(model.CheckClassTemplate(model.KindAzureCluster, &o.Spec.Template.Spec))
	case *controlplanev1.KubeadmControlPlaneTemplate:
		r.add(model.CheckClassTemplate(model.KindControlPlane, &o.Spec.Template.Spec))
	case *infrastructure.AzureMachinePoolTemplate:
		r.add(model.CheckClassTemplate(model.KindAzureMachinePool, &o.Spec.Template.Spec))
	case *v1alpha1.RolloutPolicy:
		_, err := model.NewRolloutPolicy(o)
		r.add(err)
	default:
		r.database(ctx, stored, obj)
	}
}

// askUpstream returns what Cluster API's webhooks say of a class, or of a change to a topology. stored is blank for a new object.
func (r *review) askUpstream(ctx context.Context, stored, obj client.Object) (warnings []string, found field.ErrorList) {
	cluster, isCluster := obj.(*clusterv1.Cluster)
	if _, isClass := obj.(*clusterv1.ClusterClass); !isClass && (!isCluster || !changesTopology(like(cluster, stored), cluster)) {
		return nil, nil
	}
	upstream, err := topology.NewWebhooks(r.reader)
	if r.read(err); err != nil {
		return nil, nil
	}
	if !isCluster {
		return r.ask(ctx, upstream.ValidateClass, stored, obj)
	}
	// Each of the two would wait for a class that is missing.
	if key := cluster.GetClassKey(); sibling[clusterv1.ClusterClass](ctx, r, key.Namespace, key.Name).Name != "" {
		_, found = r.ask(ctx, upstream.DefaultCluster, stored, obj)
	}
	warnings, more := r.ask(ctx, upstream.ValidateCluster, stored, obj)
	return warnings, append(found, more...)
}

// changesTopology leaves other edits alone, which Cluster API would refuse for as long as the class is missing.
func changesTopology(stored, obj *clusterv1.Cluster) bool {
	judged := func(c *clusterv1.Cluster) []any {
		return []any{
			c.Spec.Topology, c.Spec.InfrastructureRef.IsDefined(), c.Spec.ControlPlaneRef.IsDefined(),
			c.Annotations[clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation],
		}
	}
	return (stored.Spec.Topology.IsDefined() || obj.Spec.Topology.IsDefined()) && (isOurs(obj) || model.AwaitsClass(obj) || isOurs(stored)) &&
		!reflect.DeepEqual(judged(stored), judged(obj))
}

// ask puts a creation, a change or, if obj is nil, a deletion to one of Cluster API's webhooks.
func (r *review) ask(ctx context.Context, handler admission.Handler, stored, obj client.Object) (warnings []string, found field.ErrorList) {
	request := admissionv1.AdmissionRequest{Operation: admissionv1.Update}
	var errs [2]error
	if stored.GetName() == "" {
		request.Operation = admissionv1.Create
	} else {
		request.OldObject.Raw, errs[0] = json.Marshal(stored)
	}
	if obj == nil {
		request.Operation = admissionv1.Delete
	} else {
		request.Object.Raw, errs[1] = json.Marshal(obj)
	}
	r.read(errors.Join(errs[:]...))
	response := handler.Handle(ctx, admission.Request{AdmissionRequest: request})
	switch status := response.Result; {
	case response.Allowed:
	case status.Reason == metav1.StatusReasonInternalError:
		r.read(errors.New(status.Message))
	case status.Details == nil || len(status.Details.Causes) == 0:
		found = append(found, problem("metadata.name", "%s", status.Message))
	default:
		for _, cause := range status.Details.Causes {
			kind := field.ErrorType(cause.Type)
			found = append(found, &field.Error{Type: kind, Field: cause.Field, BadValue: field.OmitValueType{}, Detail: strings.TrimPrefix(cause.Message, kind.String()+": ")})
		}
	}
	return response.Warnings, found
}

// AdmitDeletion is ValidateDeletion, with the rules for a class and for what is made from it.
func AdmitDeletion(ctx context.Context, reader client.Reader, old *unstructured.Unstructured) (warnings []string, err error) {
	if old.GetKind() == model.KindHealthCheck && model.TopologyOf(old) != "" {
		return nil, nil // It is made again for as long as the topology has it.
	} else if old.GetKind() != model.KindClusterClass {
		return ValidateDeletion(ctx, reader, old)
	}
	class, decodeErr := decode(old)
	upstream, err := topology.NewWebhooks(reader)
	if err := errors.Join(decodeErr, err); err != nil {
		return nil, microerror.Mask(err)
	}
	r := &review{reader: reader}
	if _, found := r.ask(ctx, upstream.ValidateClass, class, nil); len(found) > 0 {
		return nil, refusal{apierrors.NewInvalid(old.GroupVersionKind().GroupKind(), old.GetName(), found)}
	}
	return nil, r.err
}
