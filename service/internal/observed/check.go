package observed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

const kindConfigMap = "ConfigMap"

// versions has the API version of each of the inputKinds.
var versions = map[string]schema.GroupVersion{
	kindConfigMap:                   corev1.SchemeGroupVersion,
	kindSecret:                      corev1.SchemeGroupVersion,
	model.KindCluster:               clusterv1.GroupVersion,
	model.KindClusterClass:          clusterv1.GroupVersion,
	model.KindClusterTemplate:       infrav1.GroupVersion,
	model.KindPoolTemplate:          infrav1.GroupVersion,
	model.KindControlPlaneTemplate:  controlplanev1.GroupVersion,
	model.KindMachinePool:           clusterv1.GroupVersion,
	model.KindAzureCluster:          infrav1.GroupVersion,
	model.KindMachineTemplate:       infrav1.GroupVersion,
	model.KindControlPlane:          controlplanev1.GroupVersion,
	model.KindKubeadmConfig:         bootstrapv1.GroupVersion,
	model.KindKubeadmConfigTemplate: bootstrapv1.GroupVersion,
}

// EarlierGeneration reports whether the conditions are known to be about another generation than obj's.
func EarlierGeneration(obj metav1.Object, conditions []metav1.Condition) bool {
	c := meta.FindStatusCondition(conditions, Condition)
	return c != nil && strings.HasPrefix(c.Reason, generationPrefix) && c.Reason != reasonFor(obj.GetGeneration())
}

// Current reports whether the conditions are about obj as it is, whatever has become of its inputs.
func Current(obj client.Object, conditions []metav1.Condition) bool {
	kind := model.KindOf(obj)
	return slices.Contains(entriesOf(conditions), entry{Ref{kind, obj.GetName()}, revision(kind, obj)})
}

// Changed returns an object that differs from what the conditions are about: obj, or one of its
// inputs. It returns nil if there is none. live must not read from a cache.
func Changed(ctx context.Context, live client.Reader, obj client.Object, conditions []metav1.Condition) (*Ref, error) {
	return changed(ctx, live, obj, conditions, entriesOf(conditions))
}

func changed(ctx context.Context, live client.Reader, obj client.Object, conditions []metav1.Condition, inputs []entry) (*Ref, error) {
	self := Ref{model.KindOf(obj), obj.GetName()}
	if c := meta.FindStatusCondition(conditions, Condition); c != nil && c.Status == metav1.ConditionUnknown && !EarlierGeneration(obj, conditions) {
		return nil, microerror.Mask(fmt.Errorf("cannot tell whether the %s %s is up to date: %s", self.Kind, self.Name, c.Message))
	}
	if !Current(obj, conditions) {
		return &self, nil
	}
	for _, input := range inputs {
		if input.Ref == self {
			continue
		}
		now, err := read(ctx, live, obj.GetNamespace(), input.Ref)
		if err != nil {
			return nil, microerror.Mask(fmt.Errorf("reading the %s %s, on which the %s %s depends: %w", input.Kind, input.Name, self.Kind, self.Name, err))
		}
		if now != input.revision {
			return &input.Ref, nil
		}
	}
	return nil, nil
}

func read(ctx context.Context, live client.Reader, namespace string, ref Ref) (string, error) {
	version, known := versions[ref.Kind]
	if !known {
		return "", fmt.Errorf("this release does not know the kind %s: use the release that the operator runs", ref.Kind)
	}
	var obj metav1.PartialObjectMetadata
	obj.SetGroupVersionKind(version.WithKind(ref.Kind))
	err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &obj)
	if apierrors.IsNotFound(err) {
		return absent, nil
	}
	return revision(ref.Kind, &obj), err
}

type entry struct {
	Ref
	revision string
}

func entriesOf(conditions []metav1.Condition) (entries []entry) {
	c := meta.FindStatusCondition(conditions, Condition)
	if c == nil {
		return nil
	}
	for text := range strings.FieldsSeq(c.Message) {
		name, revision, _ := strings.Cut(text, "=")
		kind, name, _ := strings.Cut(name, "/")
		entries = append(entries, entry{Ref{kind, name}, revision})
	}
	return entries
}
