package scope

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// UIDMarker is an annotation that holds the UID of the object that it is on. On a
// copy from a backup it holds another, until the operator sets it again.
type UIDMarker string

const (
	// Owned is set on an object that has an owner.
	Owned UIDMarker = model.Prefix + "owned"
	// Following is set on a firewall rule that has seen its Cluster, and on a KubeadmControlPlane that has seen its AzureMachine.
	Following UIDMarker = model.Prefix + "following"
)

// Set marks the object in memory.
func (s UIDMarker) Set(obj metav1.Object) { model.Annotate(obj, string(s), string(obj.GetUID())) }

// Restored reports whether the marker was set on an earlier object, of which this is a copy.
func (s UIDMarker) Restored(obj metav1.Object) bool {
	uid := obj.GetAnnotations()[string(s)]
	return uid != "" && uid != string(obj.GetUID())
}

// restoreTime is how long after an object the rest of its backup is expected.
const restoreTime = 10 * time.Minute

// AwaitRestore is for a missing object that obj is known to have had. While obj
// is new it returns a wait: a replacement would keep the backup's copy out.
func (d *Deps) AwaitRestore(obj metav1.Object, kind, name string) error {
	until := obj.GetCreationTimestamp().Add(restoreTime)
	if !d.Clock.Now().Before(until) {
		return nil
	}
	return chain.Pending(reason.WaitingForRestore, "waiting for the %s %s to be restored too: at %s a new one is made", kind, name, until.UTC().Format(time.RFC3339))
}
