package memory

import (
	"context"
	"fmt"
	"slices"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/service/internal/plan/apply"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Applier returns a client of c for Cluster API's kinds that also has server-side apply, managed fields, and each kind's other version.
func (c *Cluster) Applier() client.Client { return &applier{c} }

type applier struct{ *Cluster }

// stored reads an object of any version as the store has it.
func (a *applier) stored(ctx context.Context, name client.ObjectKey, like client.Object) (client.Object, error) {
	kind := a.KeyOf(like).GroupVersionKind
	if kind.Group != infrav1.GroupVersion.Group {
		kind.Version = clusterv1.GroupVersion.Version
	}
	obj, err := empty[client.Object](a.Cluster, kind)
	if err != nil {
		return nil, err
	}
	return obj, a.Cluster.Get(ctx, name, obj)
}

func (a *applier) Get(ctx context.Context, name client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	stored, err := a.stored(ctx, name, obj)
	if err != nil {
		return err
	}
	document, err := a.document(ctx, stored)
	if err != nil {
		return err
	}
	if version := a.KeyOf(obj).Version; version != document.GroupVersionKind().Version {
		if document, err = apis.Convert(document, version); err != nil {
			return microerror.Mask(err)
		}
	}
	// Cluster API would first repair these managed fields, which changes nothing that a plan shows.
	entries := slices.DeleteFunc(document.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "before-first-apply" })
	if len(entries) == 0 {
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: "plan", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: document.GetAPIVersion(),
			FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:metadata": {"f:name": {}}}`)},
		})
	}
	document.SetManagedFields(entries)
	return microerror.Mask(runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object, obj))
}

func (a *applier) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	_, onlyMetadata := list.(*metav1.PartialObjectMetadataList)
	if err := a.Cluster.List(ctx, list, options...); err != nil || onlyMetadata {
		return err
	}
	for _, obj := range scope.Items(list) {
		if err := a.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	stored, err := a.stored(ctx, client.ObjectKeyFromObject(obj), obj)
	if err != nil {
		return err
	}
	return a.Cluster.Delete(ctx, stored, options...)
}

// Apply always forces.
func (a *applier) Apply(ctx context.Context, config runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	content, ok := config.(runtime.Unstructured)
	if !ok {
		return microerror.Mask(fmt.Errorf("a plan cannot apply a %T", config))
	}
	intent, live := &unstructured.Unstructured{Object: content.UnstructuredContent()}, &unstructured.Unstructured{}
	live.SetGroupVersionKind(intent.GroupVersionKind())
	if err := a.Get(ctx, client.ObjectKeyFromObject(intent), live); apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return err
	}
	asked := new(client.ApplyOptions).ApplyOptions(options)
	result, err := apply.Force(intent, live, asked.FieldManager, len(asked.DryRun) > 0)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if len(asked.DryRun) == 0 {
		err = a.save(ctx, result, live == nil)
	}
	content.SetUnstructuredContent(result.Object)
	return err
}

func (a *applier) save(ctx context.Context, document *unstructured.Unstructured, isNew bool) error {
	stored, err := apis.ToStored(document)
	if err != nil {
		return microerror.Mask(err)
	}
	obj, err := empty[client.Object](a.Cluster, stored.GroupVersionKind())
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, obj)
	}
	if err != nil {
		return microerror.Mask(err)
	}
	if obj.SetManagedFields(nil); isNew {
		err = a.Create(ctx, obj)
	} else {
		err = a.Update(ctx, obj)
	}
	if err != nil {
		return err
	}
	document.SetUID(obj.GetUID())
	document.SetResourceVersion(obj.GetResourceVersion())
	return a.Remember(document)
}
