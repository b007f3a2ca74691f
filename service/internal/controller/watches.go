package controller

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/resource/ipam"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// index is a field by which the cache finds objects.
type index struct {
	name  string
	value func(client.Object) string
}

func (i index) values(obj client.Object) []string {
	if value := i.value(obj); value != "" {
		return []string{value}
	}
	return nil
}

var (
	byCluster = index{"cluster", clusterOf}
	// byInfrastructure gives a Cluster and its AzureCluster the same value, and so a pool's two
	// objects, and a KubeadmControlPlane or a MachineDeployment and its template.
	byInfrastructure = index{"infrastructure", func(obj client.Object) string {
		switch o := obj.(type) {
		case *clusterv1.Cluster:
			return o.Spec.InfrastructureRef.Name
		case *clusterv1.MachinePool:
			return o.Spec.Template.Spec.InfrastructureRef.Name
		case *clusterv1.MachineDeployment:
			return o.Spec.Template.Spec.InfrastructureRef.Name
		case *controlplanev1.KubeadmControlPlane:
			return model.TemplateOf(o)
		}
		return obj.GetName()
	}}
	// byControlPlane gives a Cluster and its KubeadmControlPlane the same value.
	byControlPlane = index{"controlplane", func(obj client.Object) string {
		if cluster, ok := obj.(*clusterv1.Cluster); ok {
			return model.ControlPlaneOf(cluster)
		}
		return obj.GetName()
	}}
	// byConfig gives a MachinePool and its KubeadmConfig the same value, and so a MachineDeployment and its KubeadmConfigTemplate.
	byConfig = index{"config", func(obj client.Object) string {
		switch o := obj.(type) {
		case *clusterv1.MachinePool:
			return model.KubeadmConfigOf(o)
		case *clusterv1.MachineDeployment:
			return model.KubeadmConfigTemplateOf(o)
		}
		return obj.GetName()
	}}
	byStall = index{"stall", func(obj client.Object) string {
		if stalled := meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), chain.ConditionStalled); stalled != nil {
			return stalled.Reason
		}
		return ""
	}}
)

// clusterOf returns the name of the Cluster that an object belongs to, or "" if that is not known yet.
func clusterOf(obj client.Object) string {
	switch o := obj.(type) {
	case *clusterv1.Cluster:
		return o.Name
	case *clusterv1.MachinePool:
		return o.Spec.ClusterName
	case *clusterv1.MachineDeployment:
		return o.Spec.ClusterName
	case *clusterv1.MachineHealthCheck:
		return o.Spec.ClusterName
	case *v1alpha1.EtcdBackup:
		return o.Spec.ClusterName
	case *infrav1.AzureMachine:
		return strings.TrimSuffix(o.Name, model.MastersSuffix)
	}
	return obj.GetLabels()[clusterv1.ClusterNameLabel]
}

// AddIndexes adds the fields by which the controllers find objects. Each costs some 700 bytes an object that has a value.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	errs := []error{ipam.AddIndexes(ctx, indexer), machine.AddIndexes(ctx, indexer)}
	add := func(kind client.Object, indexes ...index) {
		for _, i := range indexes {
			errs = append(errs, indexer.IndexField(ctx, kind, i.name, i.values))
		}
	}
	add(&clusterv1.Cluster{}, byInfrastructure, byControlPlane)
	add(&clusterv1.MachinePool{}, byCluster, byInfrastructure, byConfig)
	add(&clusterv1.MachineDeployment{}, byCluster, byInfrastructure, byConfig, byStall)
	add(&controlplanev1.KubeadmControlPlane{}, byCluster, byInfrastructure)
	add(&infrav1.AzureCluster{}, byCluster, byStall)
	add(&infrav1.AzureMachine{}, byCluster)
	add(&expv1.AzureMachinePool{}, byCluster, byStall)
	add(&v1alpha1.EtcdBackup{}, byCluster)
	add(&azurev1.MySQLServer{}, byGroup)
	add(&azurev1.MySQLDatabase{}, byGroup, byServer)
	add(&azurev1.MySQLFirewallRule{}, byGroup, byServer, byFollowed)
	return errors.Join(errs...)
}

// named wakes the object of a kind whose name is the changed object's value in the index.
func (r *common) named(kind client.Object, by index) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		return r.ifCached(ctx, kind, client.ObjectKey{Namespace: changed.GetNamespace(), Name: by.value(changed)})
	})
}

// related wakes the objects of the list's kind that have the changed object's namespace and value in the index.
func (r *common) related(list client.ObjectList, by index) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		if by.value(changed) == "" {
			return nil
		}
		return r.requests(ctx, list, client.InNamespace(changed.GetNamespace()), client.MatchingFields{by.name: by.value(changed)})
	})
}

// rangeFreed wakes a deleted AddressRange's holder, and the objects that are stalled for want of a range.
func (r *common) rangeFreed(list client.ObjectList, kind client.Object) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) (requests []reconcile.Request) {
		for _, stall := range []reason.Reason{reason.RangesExhausted, reason.RangeInUse} {
			requests = append(requests, r.requests(ctx, list, client.MatchingFields{byStall.name: string(stall)})...)
		}
		// The holder may be in a namespace that this daemon does not serve.
		freed, _ := obj.(*v1alpha1.AddressRange)
		if holder := (client.ObjectKey{Namespace: freed.Spec.Holder.Namespace, Name: freed.Spec.Holder.Name}); freed.Spec.Holder.Kind == scope.Kind(kind) {
			requests = append(requests, r.ifCached(ctx, kind, holder)...)
		}
		return requests
	})
}

func (r *common) ifCached(ctx context.Context, kind client.Object, key client.ObjectKey) []reconcile.Request {
	obj, _ := kind.DeepCopyObject().(client.Object)
	if r.deps.Client.Get(ctx, key, obj, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

func (r *common) requests(ctx context.Context, kind client.ObjectList, options ...client.ListOption) (requests []reconcile.Request) {
	list, _ := kind.DeepCopyObject().(client.ObjectList)
	if err := r.deps.Client.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		r.deps.Log.Errorf(ctx, err, "finding the objects to wake")
		return nil
	}
	for _, obj := range scope.Items(list) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
	}
	return requests
}

// beyondStatus passes every change but one of status or finalizers alone.
var beyondStatus = predicate.Or(
	predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{},
	updated(func(before, after client.Object) bool {
		return before.GetUID() != after.GetUID() || !reflect.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
	}),
)

var statusLost = updated(func(before, after client.Object) bool {
	return len(scope.ConditionsOf(after).GetConditions()) == 0 && len(scope.ConditionsOf(before).GetConditions()) > 0
})

// becameUsable passes what can end a wait for an AzureCluster.
var becameUsable = predicate.Or(beyondStatus, updated(func(before, after *infrav1.AzureCluster) bool {
	return before.Status.Ready != after.Status.Ready
}))

var notCreated = predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}

// exceptGenerated passes every event but the creation of one of the operator's Secrets whose name has one of the suffixes.
func exceptGenerated(suffixes ...string) predicate.Predicate {
	return predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool {
		secret, _ := e.Object.(*corev1.Secret)
		return !scope.MadeByOperator(secret) || !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(secret.Name, suffix) })
	}}
}

var deleted = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}

// annotationChanged passes creations, deletions, and changes of the named annotations.
func annotationChanged(keys ...string) predicate.Predicate {
	return updated(func(before, after client.Object) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return before.GetAnnotations()[key] != after.GetAnnotations()[key] })
	})
}

// updated passes creations, deletions, and the updates that matter accepts.
func updated[O client.Object](matter func(before, after O) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(O)
		after, _ := e.ObjectNew.(O)
		return matter(before, after)
	}}
}
