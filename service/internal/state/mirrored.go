package state

import "sigs.k8s.io/controller-runtime/pkg/client"

// Mirrored returns as much of an object's record as Mirror has put into its annotations.
func Mirrored(obj client.Object) Record {
	r, _ := migrate(obj) // It fails only for annotations that Mirror replaces or removes.
	r.UID = obj.GetUID()
	return r
}
