package topology

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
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
		return current.fail(chain.Stalled(reason.InvalidSpec, "spec.topology: the class gives a %s that is refused: %v", kind, err), err)
	case len(new(client.ApplyOptions).ApplyOptions(options).DryRun) > 0:
		return current.check(err)
	}
	return c.wrote(ctx, "apply", obj, err)
}

// refused also knows the answer to a field that the schema lacks, which has the status of a server's fault.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || (err != nil && strings.Contains(err.Error(), "failed to create typed patch object"))
}

func (c apiClient) prepare(ctx context.Context, obj *unstructured.Unstructured) error {
	if obj.GetKind() == model.KindCluster {
		return nil
	}
	// The operator gives owners to the kinds that it can recover after a restore, and deletes the others itself.
	obj.SetOwnerReferences(nil)
	if shard, ok := runOf(ctx).shard(); ok {
		obj.SetLabels(labels.Merge(labels.Set{clusterv1.WatchLabel: shard}, obj.GetLabels()))
	}
	isNew := obj.GetUID() == ""
	if !isNew && obj.GetKind() != model.KindAzureCluster {
		return nil
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	if isNew && model.TopologyOf(live) != runOf(ctx).subject.GetName() {
		return chain.Stalled(reason.NameInUse, "spec.topology: the %s %s exists, and was not made for this Cluster: choose another name, or give the class a naming template",
			obj.GetKind(), obj.GetName())
	}
	if obj.GetKind() == model.KindAzureCluster {
		keepAllocatedRanges(obj.Object["spec"], live.Object["spec"])
	}
	return nil
}
