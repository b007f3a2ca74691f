package topology

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// apiClient is Cluster API's way to the management cluster. It holds that code to the operator's rules:
// names are derived, others' objects are left alone, and nothing is the garbage collector's to delete.
type apiClient struct {
	client.Client

	deps *scope.Deps
}

func (c apiClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	if describeContracts(key, obj) {
		return nil
	}
	current, kind := runOf(ctx), obj.GetObjectKind().GroupVersionKind().Kind
	err := c.Client.Get(ctx, key, obj, options...)
	switch check, optional := obj.(*clusterv1.MachineHealthCheck); {
	case optional && apierrors.IsNotFound(err):
		return err
	case apierrors.IsNotFound(err):
		return current.fail(scope.WaitingFor(cmp.Or(kind, scope.Kind(obj)), key.Name, ""), err)
	case err != nil:
		return current.check(err)
	case optional && model.TopologyOf(check) != current.subject.GetName():
		// It is found by the name of what it checks, and would be overwritten or deleted.
		return apierrors.NewNotFound(clusterv1.GroupVersion.WithResource("machinehealthchecks").GroupResource(), key.Name)
	}
	_, forCluster := current.subject.(*clusterv1.Cluster)
	if class, ok := obj.(*clusterv1.ClusterClass); ok && forCluster {
		deriveNames(class)
		deriveStatus(class)
	}
	return nil
}

// describeContracts answers the read of a CRD's labels, which say which of Cluster API's contracts each version follows.
// The chart's CRDs name only the stored version, since they can be installed without conversion.
func describeContracts(key client.ObjectKey, obj client.Object) (isDefinition bool) {
	const older, newer = "cluster.x-k8s.io/v1beta1", "cluster.x-k8s.io/v1beta2"
	switch {
	case obj.GetObjectKind().GroupVersionKind().Kind != "CustomResourceDefinition":
		return false
	case strings.HasSuffix(key.Name, infrav1.GroupVersion.Group):
		obj.SetLabels(map[string]string{newer: "v1beta1"})
	default:
		obj.SetLabels(map[string]string{older: "v1beta1", newer: "v1beta2"})
	}
	return true
}

func (c apiClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	var reader client.Reader = c.Client
	if _, ok := list.(*clusterv1.MachineList); ok {
		reader = c.deps.Client // They are many, and only their versions are read.
	}
	return runOf(ctx).check(reader.List(ctx, list, options...))
}

// Create leaves out the Secret that Cluster API makes as a first owner, since Apply writes no owners.
func (c apiClient) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	if _, ok := obj.(*corev1.Secret); ok {
		return nil
	}
	return c.wrote(ctx, "create", obj, c.Client.Create(ctx, obj, options...))
}

// Patch leaves out the owner reference that a class gives its templates: after a restore, the garbage collector would delete them.
func (c apiClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	_, forClass := runOf(ctx).subject.(*clusterv1.ClusterClass)
	if forClass && strings.HasSuffix(obj.GetObjectKind().GroupVersionKind().Kind, clusterv1.TemplateSuffix) {
		return nil
	}
	return c.wrote(ctx, "update", obj, c.Client.Patch(ctx, obj, patch, options...))
}

func (c apiClient) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	err := c.Client.Delete(ctx, obj, options...)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return c.wrote(ctx, "delete", obj, err)
}

func (c apiClient) wrote(ctx context.Context, verb string, obj client.Object, err error) error {
	current := runOf(ctx)
	if err != nil {
		return current.check(err)
	}
	kind := scope.Kind(obj)
	if u, ok := obj.(*unstructured.Unstructured); ok {
		kind = u.GetKind()
	}
	current.Objects = true
	c.deps.Log.LogCtx(ctx, "level", "info", "message", "wrote to Kubernetes", "verb", verb, "kind", kind, "object", client.ObjectKeyFromObject(obj).String())
	return nil
}

func (c apiClient) Status() client.SubResourceWriter { return statusWriter{c.Client.Status()} }

type statusWriter struct{ client.SubResourceWriter }

func (w statusWriter) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	current := runOf(ctx)
	current.Status = true
	err := w.SubResourceWriter.Patch(ctx, obj, patch, options...)
	if apierrors.IsConflict(err) {
		return err // It is tried again at once.
	}
	return current.check(err)
}
