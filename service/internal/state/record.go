// Package state defines what the operator stores about an object because it cannot observe it
// again. The record is in a Secret beside the object, where no manifest overwrites it.
package state

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Record is the state of one object that has resources in Azure. Each part is written before the
// action that it describes.
type Record struct {
	// UID is that of the object which last wrote the record.
	UID types.UID `json:"uid"`
	// Placement is nil until the object may create resources.
	Placement *model.Placement `json:"placement,omitempty"`
	// OwnedIDs are the object's resources that cannot carry tags, and those that are deleted when they leave its manifest.
	OwnedIDs []model.ID `json:"ownedIDs,omitempty"`
	// Predecessor is what an earlier object of the same name left in Azure.
	Predecessor *Predecessor `json:"predecessor,omitempty"`
	// Operation is the one that Azure is running for a resource that does not show it.
	Operation azure.Operation `json:"operation,omitzero"`
	// Applied is the hash of the spec, from when the object is Ready until the spec changes.
	Applied string `json:"applied,omitempty"`
	// Revisions tell what the spec and each existing machine are made of, beyond their hashes.
	Revisions model.Revisions `json:"revisions,omitempty"`
	// ServerCreated says that a MySQLServer's server has been seen to exist, and so may have had data.
	ServerCreated bool `json:"serverCreated,omitempty"`
	// Database is a MySQLDatabase's, once it has been seen to exist. It passes to the successor of an orphaned object.
	Database model.ID `json:"database,omitempty"`
	// Diagnosis is zero while all machines are up, or in time.
	Diagnosis Diagnosis `json:"diagnosis,omitzero"`
	// Rollout is nil unless a RolloutPolicy selects the cluster.
	Rollout *Rollout `json:"rollout,omitempty"`

	NodeGroup NodeGroup `json:"nodeGroup,omitzero"`
	Masters   Masters   `json:"masters,omitzero"`
	Backup    Backup    `json:"backup,omitzero"`
	Adoption  Adoption  `json:"adoption,omitzero"`
}

// Backup is the state of an EtcdBackup.
type Backup struct {
	// Taken says that its snapshot has been complete. One that is gone since is not taken again under the same name.
	Taken bool `json:"taken,omitempty"`
	// Failures counts the members that were asked, and were not healthy.
	Failures uint `json:"failures,omitempty"`
}

// Predecessor holds the OwnedIDs of a deleted object, until an object with the same placement adopts them.
type Predecessor struct {
	Placement model.Placement `json:"placement"`
	OwnedIDs  []model.ID      `json:"ownedIDs"`
}

// Validate reports what no release of the operator would have written.
func (r Record) Validate() error {
	errs := []error{r.NodeGroup.validate(), r.Masters.validate()}
	if r.Placement != nil && r.Placement.Object == "" {
		errs = append(errs, errors.New("placement.object is empty"))
	}
	for _, id := range r.OwnedIDs {
		if !isResourceID(id) {
			errs = append(errs, fmt.Errorf("ownedIDs: %q is not a resource ID", id))
		}
	}
	return errors.Join(errs...)
}

func isResourceID(id model.ID) bool { return strings.HasPrefix(id.Key(), "/subscriptions/") }

// Mirror copies the documented parts of the record into the object's annotations, where users and
// other objects' reconciles read them, and removes the annotations of format 1.
func (r Record) Mirror(obj client.Object) {
	model.WriteAnnotation(obj, model.PlacementAnnotation, r.Placement)
	model.Annotate(obj, Annotation, SecretName(obj))
	r.Masters.mirror(obj)
	r.Adoption.mirror(obj)
	r.Rollout.mirror(obj)
	r.NodeGroup.Authorities.Annotate(obj)
	for _, key := range []string{ownedIDsAnnotation, operationAnnotation, poolAnnotation} {
		model.Annotate(obj, key, "")
	}
}

// forSuccessor returns what a new object of the same name starts with.
func (r Record) forSuccessor() Record {
	if r.Placement != nil && len(r.OwnedIDs) > 0 {
		r.Predecessor = &Predecessor{Placement: *r.Placement, OwnedIDs: r.OwnedIDs}
	}
	return Record{Predecessor: r.Predecessor, Database: r.Database}
}
