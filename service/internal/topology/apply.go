package topology

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Apply makes every write of a topology's objects, and the dry runs by which Cluster API finds out whether one is needed.
func (c apiClient) Apply(ctx context.Context, config runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	current := runOf(ctx)
	content, ok := config.(runtime.Unstructured)
	if !ok {
		return current.check(fmt.Errorf("cannot apply a %T", config))
	}
	obj := &unstructured.Unstructured{Object: content.UnstructuredContent()}
	if err := c.prepare(ctx, obj); err != nil {
		return current.fail(err, err)
	}
	kind := obj.GetKind()
	err := c.Client.Apply(ctx, config, options...)
	switch {
	case refused(err):
		return current.fail(chain.Stalled(reason.InvalidSpec, "spec.topology: the %s that the class gives is refused: %v", kind, err), err)
	case len(new(client.ApplyOptions).ApplyOptions(options).DryRun) > 0:
		return current.check(err)
	}
	if obj.Object = content.UnstructuredContent(); err == nil && kind != model.KindCluster && !c.deps.DryRun {
		err = c.forgetKubectl(ctx, obj)
	}
	return c.wrote(ctx, "apply", obj, err)
}

// forgetKubectl takes kubectl off the managers of an object that was moved or restored with it. It would
// share every field with the topology, and so none that leaves the class would ever leave the object.
func (c apiClient) forgetKubectl(ctx context.Context, applied *unstructured.Unstructured) error {
	others := slices.DeleteFunc(applied.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kubectl-create" || entry.Manager == "kubectl-client-side-apply"
	})
	if len(others) == len(applied.GetManagedFields()) {
		return nil
	}
	// Without a lock: a conflict would not be tried again, and all that can be lost is another's claim to a field.
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": others}})
	if err != nil {
		return err
	}
	return c.Client.Patch(ctx, applied.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
}

// refused also knows the answer to a field that the schema lacks, which has the status of a server's fault.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || (err != nil && strings.Contains(err.Error(), "failed to create typed patch object"))
}

func (c apiClient) prepare(ctx context.Context, obj *unstructured.Unstructured) error {
	cluster, isNew := runOf(ctx).subject, obj.GetUID() == ""
	if obj.GetKind() == model.KindCluster {
		return nil
	}
	if setMetadata(obj, cluster); isNew {
		derivePoolName(obj)
	} else if obj.GetKind() != model.KindAzureCluster {
		return nil
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	switch err := c.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); {
	case client.IgnoreNotFound(err) != nil:
		return microerror.Mask(err)
	case err == nil && isNew && model.TopologyOf(live) != cluster.GetName():
		return chain.Stalled(reason.NameInUse, "spec.topology: the %s %s exists, and was not made for this Cluster: choose another name",
			obj.GetKind(), obj.GetName())
	}
	if obj.GetKind() == model.KindAzureCluster {
		completeNetwork(obj.Object["spec"], live.Object["spec"])
	}
	return nil
}

func setMetadata(obj *unstructured.Unstructured, cluster client.Object) {
	// The operator gives owners to the kinds that it can recover after a restore, and deletes the others itself.
	obj.SetOwnerReferences(nil)
	if shard, ok := cluster.GetLabels()[clusterv1.WatchLabel]; ok {
		obj.SetLabels(labels.Merge(labels.Set{clusterv1.WatchLabel: shard}, obj.GetLabels()))
	}
	if strings.HasSuffix(obj.GetKind(), clusterv1.TemplateSuffix) {
		// A copy has its template's labels. By these, Argo CD and kubectl would take it for theirs, and prune it.
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", "app.kubernetes.io/instance")
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", "applyset.kubernetes.io/part-of")
	}
}
