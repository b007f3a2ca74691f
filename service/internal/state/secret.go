package state

import (
	"context"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const (
	// Annotation is on an object that has a record, and names its Secret.
	Annotation = model.Prefix + "state"
	// Label is on such a Secret, and holds the object's kind.
	Label = model.Prefix + "state"
	// Key is the Secret's only key.
	Key = "state.json"
)

// SecretName names the Secret that holds an object's record.
func SecretName(obj client.Object) string { return secretName(obj, "state") }

func secretName(obj client.Object, suffix string) string {
	return obj.GetName() + "-" + strings.ToLower(model.KindOf(obj)) + "-" + suffix
}

// Stored is an object's record, and where it came from.
type Stored struct {
	Document[Record]

	// Secret is nil if there is none. The record is then what the object's annotations say.
	Secret *corev1.Secret
}

// Read returns an object's record, in whichever format it was stored. It writes nothing.
// reader must not be a cache: a record decides what is done next in Azure.
func Read(ctx context.Context, reader client.Reader, obj client.Object) (Stored, error) {
	secret := &corev1.Secret{}
	err := reader.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: SecretName(obj)}, secret)
	if apierrors.IsNotFound(err) {
		record, err := migrate(obj)
		if err != nil {
			return Stored{}, chain.Stalled(reason.InvalidSpec, "%v", err).Because(err)
		}
		return newStored(record, nil)
	} else if err != nil {
		return Stored{}, microerror.Mask(err)
	}

	document, err := Parse[Record](secret.Data[Key])
	if err != nil {
		return Stored{}, chain.Stalled(reason.StateUnreadable,
			"the Secret %s cannot be read (%v): restore it from a backup, or run the release that wrote it", secret.Name, err)
	}
	// An object from a backup has a new UID, and still has its annotations. One from a manifest has neither.
	if document.value.UID != obj.GetUID() {
		if placement, _ := model.PlacementOf(obj); placement == nil {
			return newStored(document.Value().forSuccessor(), secret)
		}
	}
	return Stored{Document: document, Secret: secret}, nil
}

func newStored(record Record, secret *corev1.Secret) (Stored, error) {
	document, err := Document[Record]{}.Edit(func(r *Record) { *r = record })
	return Stored{Document: document, Secret: secret}, err
}

// OwnedIDsOf returns the OwnedIDs of another object than the one that is being reconciled.
func OwnedIDsOf(ctx context.Context, reader client.Reader, obj client.Object) ([]model.ID, error) {
	stored, err := Read(ctx, reader, obj)
	return stored.Shared().OwnedIDs, err
}
