package world

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// State is the part of an object's record that tests look at.
type State struct {
	OwnedIDs  []string
	NodeGroup struct{ VMOIDs []string }
}

func (w *World) stateSecret(obj client.Object) *corev1.Secret {
	kind := strings.ToLower(reflect.TypeOf(obj).Elem().Name())
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: obj.GetName() + "-" + kind + "-state"}}
}

// State reads the record that the operator keeps of an object.
func (w *World) State(obj client.Object) (s State) {
	w.T.Helper()
	secret := w.stateSecret(obj)
	require.NoError(w.T, w.Refresh(secret))
	require.NoError(w.T, json.Unmarshal(secret.Data["state.json"], &s))
	return s
}

// DeleteState deletes an object's record by force, if it has one.
func (w *World) DeleteState(obj client.Object) {
	w.T.Helper()
	if secret := w.stateSecret(obj); !apierrors.IsNotFound(w.Refresh(secret)) {
		w.Edit(secret, func() { secret.Finalizers = nil })
		w.Delete(secret)
	}
}
