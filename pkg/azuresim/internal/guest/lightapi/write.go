package lightapi

import (
	"cmp"
	"errors"
	"reflect"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"
)

func clone(object Object) Object { return object.DeepCopyObject().(Object) }

// part returns an object's Spec or Status, which is not valid if its kind has none.
func part(object Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func copyStatus(to, from Object) {
	if status := part(to, "Status"); status.IsValid() {
		status.Set(part(from, "Status"))
	}
}

// withStatus returns a copy of a stored object with another's status. It shares the rest, which is never changed.
func withStatus(stored, from Object) Object {
	object := reflect.New(reflect.TypeOf(stored).Elem())
	object.Elem().Set(reflect.ValueOf(stored).Elem())
	copyStatus(object.Interface().(Object), from)
	return object.Interface().(Object)
}

// equal compares only what the request can have changed.
func equal(q *request, old, object Object) bool {
	if q.subresource != "" {
		return equality.Semantic.DeepEqual(part(old, "Status").Interface(), part(object, "Status").Interface())
	}
	return equality.Semantic.DeepEqual(old, object)
}

// now is as precise as a time that has been sent.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func (s *Server) post(q *request) (runtime.Object, error) {
	object := q.kind.new()
	if err := decode(q.body, object); err != nil {
		return nil, err
	}
	if review, ok := object.(*authorizationv1.SubjectAccessReview); ok {
		action := review.Spec.ResourceAttributes
		review.Status.Allowed = action != nil && s.allows(user{review.Spec.User, review.Spec.Groups}, *action)
		return review, nil
	}
	if q.name = object.GetName(); q.name == "" && object.GetGenerateName() != "" {
		q.name = object.GetGenerateName() + rand.String(5)
		object.SetName(q.name)
	}
	return s.create(q, object)
}

func (s *Server) create(q *request, object Object) (Object, error) {
	switch {
	case object.GetResourceVersion() != "":
		return nil, apierrors.NewBadRequest("resourceVersion should not be set on objects to be created")
	case q.kind.namespaced && s.store.Get(namespaces, "", q.namespace) == nil:
		return nil, apierrors.NewNotFound(corev1.Resource(namespaces), q.namespace)
	case s.stored(q) != nil:
		return nil, apierrors.NewAlreadyExists(q.kind.resource, q.name)
	}
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(now())
	object.SetGeneration(1)
	if _, registers := object.(*corev1.Node); !registers {
		copyStatus(object, q.kind.new())
	}
	if err := cmp.Or(s.admitNew(q, object), admit(q, object)); err != nil {
		return nil, err
	}
	if pod, ok := object.(*corev1.Pod); ok {
		s.shareSpec(pod)
	}
	s.store.Put(q.kind.resource.Resource, object)
	return object, nil
}

// shareSpec stores the spec of a DaemonSet's pods once, since they are most of a cluster's memory.
func (s *Server) shareSpec(pod *corev1.Pod) {
	owner := metav1.GetControllerOfNoCopy(pod)
	siblings := s.store.List(pods, func(other Object) bool {
		ofOther := metav1.GetControllerOfNoCopy(other)
		return owner != nil && ofOther != nil && ofOther.UID == owner.UID
	})
	if len(siblings) == 0 {
		return
	}
	spec := siblings[0].(*corev1.Pod).Spec
	if spec.NodeName = pod.Spec.NodeName; reflect.DeepEqual(spec, pod.Spec) {
		pod.Spec = spec
	}
}

func (s *Server) put(q *request, old Object) (Object, error) {
	object := q.kind.new()
	if err := decode(q.body, object); err != nil {
		return nil, err
	}
	return s.update(q, old, object)
}

func (s *Server) update(q *request, old, object Object) (Object, error) {
	if err := meets(q, old, metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}); err != nil {
		return nil, err
	}
	if q.subresource != "" {
		object = withStatus(old, object)
	} else if err := succeed(q, old, object); err != nil {
		return nil, err
	}
	switch {
	case equal(q, old, object):
		return old, nil
	case object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 && *object.GetDeletionGracePeriodSeconds() == 0:
		s.store.Delete(q.kind.resource.Resource, old)
	default:
		s.store.Put(q.kind.resource.Resource, object)
	}
	return object, nil
}

// succeed gives an object what only the server may change of the one that it replaces.
func succeed(q *request, old, object Object) error {
	copyStatus(object, old)
	object.SetUID(old.GetUID())
	object.SetResourceVersion(old.GetResourceVersion())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetDeletionTimestamp(old.GetDeletionTimestamp())
	object.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	object.SetGeneration(old.GetGeneration())
	if err := admit(q, object); err != nil {
		return err
	}
	if spec := part(object, "Spec"); spec.IsValid() && !equality.Semantic.DeepEqual(spec.Interface(), part(old, "Spec").Interface()) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
	return trackFields(q, old, object)
}

// meets checks those preconditions that are not empty.
func meets(q *request, old Object, wanted metav1.Preconditions) error {
	if cmp.Or(ptr.Deref(wanted.UID, ""), old.GetUID()) != old.GetUID() ||
		cmp.Or(ptr.Deref(wanted.ResourceVersion, ""), old.GetResourceVersion()) != old.GetResourceVersion() {
		return apierrors.NewConflict(q.kind.resource, q.name, errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

func (s *Server) deleteAsAsked(q *request, old Object) (runtime.Object, error) {
	options := empty(q.kind.GroupVersion().WithKind("DeleteOptions")).(*metav1.DeleteOptions)
	if len(q.body) > 0 {
		if err := decode(q.body, options); err != nil {
			return nil, err
		}
	}
	return s.delete(q, old, *options)
}

// delete leaves an object that has finalizers, and a pod for its kubelet to end.
func (s *Server) delete(q *request, old Object, options metav1.DeleteOptions) (Object, error) {
	if q.kind.resource.Resource == namespaces || len(options.DryRun) > 0 {
		return nil, notSimulated("dry runs, or deleting a namespace")
	}
	if err := meets(q, old, ptr.Deref(options.Preconditions, metav1.Preconditions{})); err != nil {
		return nil, err
	}
	var grace int64
	if pod, ok := old.(*corev1.Pod); ok && pod.Spec.NodeName != "" {
		grace = *cmp.Or(options.GracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds)
	}
	switch given := old.GetDeletionGracePeriodSeconds(); {
	case grace == 0 && len(old.GetFinalizers()) == 0:
		s.store.Delete(q.kind.resource.Resource, old)
	case given == nil || grace < *given:
		old = clone(old)
		old.SetDeletionTimestamp(new(metav1.NewTime(now().Add(time.Duration(grace) * time.Second))))
		old.SetDeletionGracePeriodSeconds(&grace)
		s.store.Put(q.kind.resource.Resource, old)
	}
	return old, nil
}

var success = statusOf(metav1.Status{Status: metav1.StatusSuccess})

// evict has no disruption budget to heed, since none can be created.
func (s *Server) evict(q *request, pod Object) (runtime.Object, error) {
	eviction := empty(policyv1.SchemeGroupVersion.WithKind("Eviction")).(*policyv1.Eviction)
	if err := decode(q.body, eviction); err != nil {
		return nil, err
	}
	_, err := s.delete(q, pod, ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{}))
	return success, err
}

func (s *Server) bind(q *request, old Object) (runtime.Object, error) {
	binding := empty(corev1.SchemeGroupVersion.WithKind("Binding")).(*corev1.Binding)
	if err := decode(q.body, binding); err != nil {
		return nil, err
	}
	if err := meets(q, old, metav1.Preconditions{UID: &binding.UID}); err != nil {
		return nil, err
	}
	pod := old.(*corev1.Pod).DeepCopy()
	if pod.Spec.NodeName != "" {
		return nil, apierrors.NewConflict(q.kind.resource, q.name, errors.New("the pod is already assigned to a node"))
	}
	pod.Spec.NodeName = binding.Target.Name
	s.store.Put(pods, pod)
	return success, nil
}
