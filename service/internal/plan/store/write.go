package store

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// write is what a request to change an object says beside its content.
type write struct {
	// status says that it goes to the status subresource.
	status bool
	dryRun []string
}

// Create implements client.Writer. It keeps the status and the UID that obj has.
func (s *Store) Create(_ context.Context, obj client.Object, options ...client.CreateOption) error {
	return s.with(obj, func(t *table) error {
		if t.objects[client.ObjectKeyFromObject(obj)] != nil {
			return apierrors.NewAlreadyExists(t.resource(), obj.GetName())
		}
		next, err := t.decode(json.Marshal(obj))
		if err != nil || len(new(client.CreateOptions).ApplyOptions(options).DryRun) > 0 {
			return err
		}
		next.SetDeletionTimestamp(nil)
		s.save(t, next)
		return t.copyInto(obj, next)
	})
}

// Update implements client.Writer.
func (s *Store) Update(_ context.Context, obj client.Object, options ...client.UpdateOption) error {
	return s.update(obj, write{dryRun: new(client.UpdateOptions).ApplyOptions(options).DryRun})
}

// Patch implements client.Writer, for merge patches and strategic ones.
func (s *Store) Patch(_ context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return s.patch(obj, patch, write{dryRun: new(client.PatchOptions).ApplyOptions(options).DryRun})
}

func (s *Store) update(obj client.Object, w write) error {
	return s.replace(obj, w, func(client.Object) ([]byte, error) { return json.Marshal(obj) })
}

func (s *Store) patch(obj client.Object, patch client.Patch, w write) error {
	changes, err := patch.Data(obj)
	if err != nil {
		return microerror.Mask(err)
	}
	return s.replace(obj, w, func(stored client.Object) ([]byte, error) {
		text, err := json.Marshal(stored)
		switch {
		case err != nil:
			return nil, err
		case patch.Type() == types.MergePatchType:
			return jsonpatch.MergePatch(text, changes)
		case patch.Type() == types.StrategicMergePatchType:
			return strategicpatch.StrategicMergePatch(text, changes, stored)
		}
		return nil, unsupported(string(patch.Type()))
	})
}

// replace stores the JSON that edit makes of the stored object, and leaves the result in obj.
func (s *Store) replace(obj client.Object, w write, edit func(stored client.Object) ([]byte, error)) error {
	return s.with(obj, func(t *table) error {
		stored, err := t.get(client.ObjectKeyFromObject(obj))
		if err != nil {
			return err
		}
		next, err := t.decode(edit(stored))
		if err != nil {
			return err
		}
		if version := next.GetResourceVersion(); version != "" && version != stored.GetResourceVersion() {
			return t.conflict(stored)
		}
		if w.status {
			next = withStatus(shallowCopy(stored), next)
		} else {
			withStatus(next, stored).SetDeletionTimestamp(stored.GetDeletionTimestamp())
		}
		if len(w.dryRun) == 0 {
			s.save(t, next)
		}
		return t.copyInto(obj, next)
	})
}

// Delete implements client.Writer. It deletes no dependents.
func (s *Store) Delete(_ context.Context, obj client.Object, options ...client.DeleteOption) error {
	asked := new(client.DeleteOptions).ApplyOptions(options)
	return s.with(obj, func(t *table) error {
		stored, err := t.get(client.ObjectKeyFromObject(obj))
		switch {
		case err != nil:
			return err
		case !meets(stored, ptr.Deref(asked.Preconditions, metav1.Preconditions{})):
			return t.conflict(stored)
		case len(asked.DryRun) > 0 || stored.GetDeletionTimestamp() != nil:
			return nil
		}
		next := shallowCopy(stored)
		next.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		s.save(t, next)
		return nil
	})
}

func meets(obj client.Object, wanted metav1.Preconditions) bool {
	uid, version := obj.GetUID(), obj.GetResourceVersion()
	return ptr.Deref(wanted.UID, uid) == uid && ptr.Deref(wanted.ResourceVersion, version) == version
}

// Apply implements client.Writer, and refuses.
func (*Store) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return unsupported("apply")
}

// DeleteAllOf implements client.Writer, and refuses.
func (*Store) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return unsupported("deletecollection")
}

// save gives an object the next resource version, and stores it unless it is deleted and has no finalizer.
func (s *Store) save(t *table, obj client.Object) {
	s.version++
	obj.SetResourceVersion(strconv.FormatUint(s.version, 10))
	if obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 {
		t.remove(client.ObjectKeyFromObject(obj))
	} else {
		t.put(obj)
	}
}

// decode takes what an encoder returns. All that is written goes through JSON, so that it reads
// back as from a server: with times in whole seconds, and without empty lists.
func (t *table) decode(text []byte, err error) (client.Object, error) {
	obj, _ := reflect.New(t.goType).Interface().(client.Object)
	if err == nil {
		err = json.Unmarshal(text, obj)
	}
	return obj, microerror.Mask(err)
}

func (t *table) conflict(stored client.Object) error {
	return apierrors.NewConflict(t.resource(), stored.GetName(), errors.New("the object has been modified"))
}

// withStatus gives obj the status of other, if their kind has one.
func withStatus(obj, other client.Object) client.Object {
	if status := reflect.ValueOf(obj).Elem().FieldByName("Status"); status.IsValid() {
		status.Set(reflect.ValueOf(other).Elem().FieldByName("Status"))
	}
	return obj
}

func shallowCopy(obj client.Object) client.Object {
	value := reflect.New(reflect.TypeOf(obj).Elem())
	value.Elem().Set(reflect.ValueOf(obj).Elem())
	copied, _ := value.Interface().(client.Object)
	return copied
}
