package capz

import (
	"maps"
	"strconv"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// manager is who wrote an object, as its managed fields tell.
type manager struct {
	name      string
	operation metav1.ManagedFieldsOperationType
}

var (
	byUser         = manager{"kubectl-client-side-apply", metav1.ManagedFieldsOperationUpdate}
	byController   = manager{"manager", metav1.ManagedFieldsOperationUpdate}
	byControlPlane = manager{"capi-kubeadmcontrolplane", metav1.ManagedFieldsOperationApply}
	byDeployment   = manager{"capi-machinedeployment", metav1.ManagedFieldsOperationApply}
	byMachineSet   = manager{"capi-machineset", metav1.ManagedFieldsOperationApply}
	byPool         = manager{"capi-machinepool", metav1.ManagedFieldsOperationApply}
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme, infrav1.AddToScheme, expv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}()

// storedObject is an object of upstream's management cluster. It may change until it is exported.
type storedObject struct {
	client.Object
	manager manager
}

// store stands for creating an object in upstream's management cluster. Its owners must have been stored.
func (c *Cluster) store(obj client.Object, by manager, finalizers ...string) {
	gvk, err := apiutil.GVKForObject(obj, scheme)
	require.NoError(c.t, err)
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	obj.SetNamespace(c.w.Namespace)
	obj.SetUID(types.UID(uuid.NewString()))
	obj.SetResourceVersion(strconv.Itoa(1000 + len(c.stored)))
	obj.SetCreationTimestamp(metav1.Now())
	obj.SetFinalizers(finalizers)
	if gvk.Group != corev1.GroupName {
		obj.SetGeneration(1)
	}
	c.stored = append(c.stored, storedObject{obj, by})
}

// storeInCluster stores one of the user's objects, which Cluster API labels and gives to the Cluster.
func (c *Cluster) storeInCluster(obj client.Object, finalizer string) {
	c.store(obj, byUser, finalizer)
	label(obj, map[string]string{clusterv1.ClusterNameLabel: c.name})
	ownedBy(obj, c.Cluster)
}

// storeTemplate is storeInCluster for a template, which gets no label and no finalizer.
func (c *Cluster) storeTemplate(obj client.Object) {
	c.store(obj, byUser)
	ownedBy(obj, c.Cluster)
}

func ownedBy(obj, owner client.Object) {
	ref := metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())
	ref.Controller, ref.BlockOwnerDeletion = nil, nil
	obj.SetOwnerReferences(append(obj.GetOwnerReferences(), *ref))
}

func controlledBy(obj, owner client.Object) {
	obj.SetOwnerReferences(append(obj.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())))
}

func label(obj client.Object, more map[string]string) {
	obj.SetLabels(labels.Merge(obj.GetLabels(), more))
}

func annotate(obj client.Object, key, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{key: value}))
}

func refTo(obj client.Object) clusterv1.ContractVersionedObjectReference {
	gvk := obj.GetObjectKind().GroupVersionKind()
	return clusterv1.ContractVersionedObjectReference{APIGroup: gvk.Group, Kind: gvk.Kind, Name: obj.GetName()}
}

func isTrue(condition, reason string) []metav1.Condition {
	return []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: 1, LastTransitionTime: metav1.Now()}}
}

func providerReady() clusterv1beta1.Conditions {
	return clusterv1beta1.Conditions{{Type: clusterv1beta1.ReadyCondition, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
}

// export returns the stored objects as a GET does.
func (c *Cluster) export() (objects []*unstructured.Unstructured) {
	for _, stored := range c.stored {
		obj := &unstructured.Unstructured{}
		require.NoError(c.t, obj.UnmarshalJSON([]byte(toJSON(stored.Object))))
		written := maps.Clone(obj.Object)
		for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
			delete(written, field)
		}
		obj.SetManagedFields([]metav1.ManagedFieldsEntry{{
			Manager: stored.manager.name, Operation: stored.manager.operation, APIVersion: obj.GetAPIVersion(), Time: new(obj.GetCreationTimestamp()),
			FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: []byte(toJSON(fieldsOf(written)))},
		}})
		objects = append(objects, obj)
	}
	return objects
}

// fieldsOf returns the paths in a value, in the form of managed fields. It takes each list as a whole.
func fieldsOf(value any) object {
	fields := object{}
	members, _ := value.(object)
	for name, member := range members {
		fields["f:"+name] = fieldsOf(member)
	}
	return fields
}
