package state

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Mirrored returns as much of an object's record as Mirror has put into its annotations.
func Mirrored(obj client.Object) Record {
	r, _ := migrate(obj) // It fails only for annotations that Mirror replaces or removes.
	r.UID = obj.GetUID()
	if model.ReadAnnotation(obj, model.RolloutAnnotation, &r.Rollout) != nil {
		r.Rollout = nil // The operator writes a damaged one again.
	}
	return r
}
