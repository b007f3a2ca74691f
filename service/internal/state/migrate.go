package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// The annotations of format 1 that are no mirrors.
const (
	ownedIDsAnnotation  = model.Prefix + "claims"
	operationAnnotation = model.Prefix + "operation"
	poolAnnotation      = model.Prefix + "pool"
)

// migrate reads the record from an object's annotations. A manifest that was copied from another object has none.
func migrate(obj client.Object) (r Record, err error) {
	if r.Placement, err = model.PlacementOf(obj); r.Placement == nil {
		return Record{}, err
	}
	r.OwnedIDs = migrateOwnedIDs(obj)
	// This is no part of format 1. Without its Secret, an adopted cluster must still look for the machines that have upstream's names.
	if model.AdoptionPhaseOf(obj) != "" {
		r.Adoption.Phase = model.Changing
	}
	if model.ReadAnnotation(obj, operationAnnotation, &r.Operation) != nil {
		r.Operation = azure.Operation{} // The resource's own state tells the rest.
	}
	var errs [2]error
	r.NodeGroup, errs[0] = migratePool(obj)
	r.Masters, errs[1] = migrateMasters(obj)
	if obj.GetDeletionTimestamp() != nil {
		return r, nil // Deletion needs neither.
	}
	return r, errors.Join(errs[:]...)
}

// migrateOwnedIDs returns none for a damaged list, so that nothing is deleted because of it.
func migrateOwnedIDs(obj metav1.Object) (ids []model.ID) {
	if model.ReadAnnotation(obj, ownedIDsAnnotation, &ids) != nil {
		return nil
	}
	return slices.DeleteFunc(ids, func(id model.ID) bool { return !isResourceID(id) })
}

func migratePool(obj metav1.Object) (NodeGroup, error) {
	var old struct {
		NodeGroup
		VMOs     []struct{ ID model.ID } `json:"vmos"`
		Machines map[string]struct {
			Hash    string
			Unready time.Time
			Leaving Deletion
		} `json:"machines"`
	}
	if err := model.ReadAnnotation(obj, poolAnnotation, &old); err != nil {
		return NodeGroup{}, err
	}
	group := old.NodeGroup
	for _, vmo := range old.VMOs {
		group.VMOs = append(group.VMOs, vmo.ID)
	}
	group.Pending = map[string]Machine{}
	for key, m := range old.Machines {
		group.Pending[key] = Machine{Hash: m.Hash, UnreadySince: m.Unready, Deletion: m.Leaving}
	}
	if err := group.validate(); err != nil {
		return NodeGroup{}, fmt.Errorf("metadata.annotations[%s]: the operator's record is damaged (%w): restore it from a backup", poolAnnotation, err)
	}
	return group, nil
}

// ReadPredecessor returns the Secret in which format 1 kept the OwnedIDs of a deleted object of this name, and
// its content. Both are nil if there is none.
func ReadPredecessor(ctx context.Context, reader client.Reader, obj client.Object) (*corev1.Secret, *Predecessor, error) {
	secret := &corev1.Secret{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: secretName(obj, "claims")}, secret); err != nil {
		return nil, nil, microerror.Mask(client.IgnoreNotFound(err))
	}
	earlier := &metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), Annotations: map[string]string{
		model.PlacementAnnotation: string(secret.Data["placement"]), ownedIDsAnnotation: string(secret.Data["claims"]),
	}}
	if placement, _ := model.PlacementOf(earlier); placement != nil {
		return secret, &Predecessor{Placement: *placement, OwnedIDs: migrateOwnedIDs(earlier)}, nil
	}
	return nil, nil, nil
}
