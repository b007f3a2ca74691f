package scope

import "github.com/azure-operator/azure-operator/service/internal/model"

// Deletion is the decision that a machine goes.
type Deletion struct {
	Machine model.ID
	Cause   model.Cause
	// Why completes the sentence "it is deleted because".
	Why string
	// LeavesEtcd says that a master's member is removed first, so that the others do not miss it.
	LeavesEtcd bool
	// Successor is the master that has joined in its place, if any.
	Successor model.ID
}

// AnnounceDeletion tells whoever listens of a decision that has just been recorded.
func (d *Deps) AnnounceDeletion(deletion Deletion) {
	if d.OnDeletion != nil {
		d.OnDeletion(deletion)
	}
}
