package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// resourceKinds are those that a ClusterResourceSet can name.
var resourceKinds = []struct{ kind, resource, fields string }{
	{kind: "ConfigMap", resource: "configmaps"},
	{kind: "Secret", resource: "secrets", fields: "type=" + string(addonsv1.ClusterResourceSetSecretType)},
}

// resourceChanges wakes a ClusterResourceSet when a ConfigMap or a Secret that it names changes. They are
// watched only in a namespace that has a set, and only their names and versions are kept.
func (r resourceSetReconciler) resourceChanges(mgr manager.Manager) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		api, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
		if err != nil {
			return microerror.Mask(err)
		}
		sets, err := mgr.GetCache().GetInformer(ctx, &addonsv1.ClusterResourceSet{})
		if err != nil {
			return microerror.Mask(err)
		}
		// An informer calls a handler from one goroutine.
		stops := map[string]context.CancelFunc{}
		_, err = sets.AddEventHandler(onName(func(changed toolscache.ObjectName) {
			namespace := changed.Namespace
			needed := len(r.setsIn(ctx, namespace, func(*addonsv1.ClusterResourceSet) bool { return true })) > 0
			if stop, watching := stops[namespace]; watching && !needed {
				stop()
				delete(stops, namespace)
			} else if needed && !watching {
				stops[namespace] = r.watchResources(ctx, api, namespace, queue.Add)
			}
		}))
		return microerror.Mask(err)
	})
}

func (r resourceSetReconciler) watchResources(ctx context.Context, api metadata.Interface, namespace string, wake func(reconcile.Request)) context.CancelFunc {
	ctx, stop := context.WithCancel(ctx)
	for _, k := range resourceKinds {
		informer := metadatainformer.NewFilteredMetadataInformer(api, corev1.SchemeGroupVersion.WithResource(k.resource), namespace, 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = k.fields }).Informer()
		_, err := informer.AddEventHandler(onName(func(changed toolscache.ObjectName) {
			ref := addonsv1.ResourceRef{Kind: k.kind, Name: changed.Name}
			for _, request := range r.setsIn(ctx, namespace, func(set *addonsv1.ClusterResourceSet) bool { return slices.Contains(set.Spec.Resources, ref) }) {
				wake(request)
			}
		}))
		if err = errors.Join(err, informer.SetTransform(keepName)); err != nil {
			r.deps.Log.Errorf(ctx, err, "watching the %s of %s, whose changes are now seen only at each resync", k.resource, namespace)
			continue
		}
		go informer.RunWithContext(ctx)
	}
	return stop
}

// keepName drops the annotations too, in which kubectl keeps a copy of the data.
func keepName(obj any) (any, error) {
	if o, ok := obj.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
	}
	return obj, nil
}

// onName calls changed for each object that is created, updated or deleted.
func onName(changed func(toolscache.ObjectName)) toolscache.ResourceEventHandler {
	handle := func(obj any) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			changed(name)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: handle, DeleteFunc: handle, UpdateFunc: func(_, obj any) { handle(obj) }}
}
