package webhook

import (
	"context"
	"regexp"
	"slices"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Validate judges the creation of obj, or its change from old if that is not nil. Both may be of any
// served version. It refuses only what this very write gets wrong, and only what no edit of a
// sibling could put right, so the order of writes never matters. There are two exceptions, in which the later write
// is refused: ranges that a Cluster and its AzureCluster make unusable for each other, and a kubelet's arguments
// that its group's version lacks. A refusal is an Invalid status.
func Validate(ctx context.Context, reader client.Reader, settings model.Settings, old, obj *unstructured.Unstructured) (warnings []string, err error) {
	if !scheme.Recognizes(obj.GroupVersionKind()) || (old != nil && old.GetDeletionTimestamp() != nil) || model.IsUpstreamMachinePart(obj) {
		return nil, nil
	}
	wanted, err := decode(obj)
	if err != nil {
		return nil, err
	}
	before := orBlank(old, obj)
	stored, err := decode(before)
	if err != nil {
		return nil, err
	}

	r := &review{reader: reader, settings: settings}
	found := r.check(ctx, stored, wanted)
	if len(found) > 0 && old != nil {
		found = without(found, r.check(ctx, stored, stored))
	}
	var cautions []string
	if len(found) == 0 { // Of what we do not support, Cluster API would advise to enable a feature gate.
		cautions, found = r.askUpstream(ctx, stored, wanted)
	}
	if r.err != nil {
		return nil, r.err
	}
	found = append(found, without(foreignReferences(obj), foreignReferences(before))...)
	kept, lost := policyRemoval(stored, wanted)
	found = append(found, lost...)
	warnings = slices.Concat(droppedFields(obj), ineffectiveAnnotations(before, obj), lateSubnetPrefix(stored, wanted), kept, cautions)
	switch {
	case len(found) == 0:
	case old == nil && restored(wanted):
		for _, problem := range found {
			warnings = append(warnings, problem.Field+": "+problem.Detail)
		}
	default:
		return warnings, refusal{apierrors.NewInvalid(obj.GroupVersionKind().GroupKind(), obj.GetName(), found)}
	}
	return warnings, nil
}

// check returns what is wrong with obj in the place of stored, which is blank if there is none.
func (r *review) check(ctx context.Context, stored, obj client.Object) field.ErrorList {
	r.found = nil
	switch o := obj.(type) {
	case *clusterv1.Cluster:
		r.cluster(ctx, like(o, stored), o)
	case *infrav1.AzureCluster:
		r.azureCluster(ctx, like(o, stored), o)
	case *infrav1.AzureMachine:
		r.azureMachine(ctx, like(o, stored), o)
	case *clusterv1.MachinePool:
		r.machinePool(ctx, like(o, stored), o)
	case *expv1.AzureMachinePool:
		r.azureMachinePool(ctx, like(o, stored), o)
	case *infrav1.AzureClusterIdentity:
		_, err := model.NewIdentity(o)
		r.add(err)
	case *controlplanev1.KubeadmControlPlane:
		r.controlPlane(ctx, like(o, stored), o)
	case *infrav1.AzureMachineTemplate:
		r.machineTemplate(ctx, like(o, stored), o)
	case *bootstrapv1.KubeadmConfig:
		r.kubeadmConfig(ctx, o)
	case *bootstrapv1.KubeadmConfigTemplate:
		r.kubeadmConfigTemplate(ctx, o)
	case *clusterv1.MachineDeployment:
		r.machineDeployment(ctx, like(o, stored), o)
	case *clusterv1.MachineHealthCheck:
		r.healthCheck(ctx, o)
	case *addonsv1.ClusterResourceSet:
		_, err := model.NewResourceSet(o)
		r.add(err)
	case *v1alpha1.EtcdBackup:
		r.add(model.CheckBackup(o))
	default:
		r.otherKind(ctx, stored, obj)
	}
	return r.found
}

// like returns obj as the type of its first argument.
func like[O client.Object](_ O, obj client.Object) O {
	same, _ := obj.(O)
	return same
}

// decode returns obj as a value of its stored version's type.
func decode(obj *unstructured.Unstructured) (client.Object, error) {
	obj, err := apis.ToStored(obj)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	typed, err := scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, microerror.Mask(err)
	}
	decoded, _ := typed.(client.Object)
	return decoded, microerror.Mask(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
}

func orBlank(old, obj *unstructured.Unstructured) *unstructured.Unstructured {
	if old == nil {
		old = &unstructured.Unstructured{}
		old.SetGroupVersionKind(obj.GroupVersionKind())
	}
	return old
}

// restored reports whether a new object comes from a backup, and not from a copy under another
// name. It may stand for things in Azure, so it must get in whatever is wrong with it.
func restored(obj client.Object) bool {
	if _, recorded := obj.GetAnnotations()[model.PlacementAnnotation]; recorded {
		placement, damaged := model.PlacementOf(obj)
		return placement != nil || damaged != nil
	}
	return controllerutil.ContainsFinalizer(obj, model.Finalizer)
}

var listIndex = regexp.MustCompile(`\[\d+]`)

// without returns the problems that are not among the known ones. An entry of a list may have moved.
func without(found, known field.ErrorList) (added field.ErrorList) {
	key := func(e *field.Error) string { return listIndex.ReplaceAllString(e.Field+e.Detail, "") }
	for _, problem := range found {
		if i := slices.IndexFunc(known, func(e *field.Error) bool { return key(e) == key(problem) }); i >= 0 {
			known = slices.Delete(known, i, i+1)
		} else {
			added = append(added, problem)
		}
	}
	return added
}
