package model

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// EtcdMinor is a minor version of etcd 3. It is zero if it is not known.
type EtcdMinor uint

func (m EtcdMinor) String() string { return fmt.Sprintf("3.%d", uint(m)) }

// EtcdRelease names the etcd that kubeadm runs: the user's image tag, or else the minor version that goes with v.
func EtcdRelease(v Version, imageTag string) string {
	row, _ := LookUpMinor(v.Minor)
	return cmp.Or(imageTag, row.Etcd.String())
}

// EtcdMinorOf reads a release such as 3.6, 3.6.5-0 or v3.6.5.
func EtcdMinorOf(release string) EtcdMinor {
	v, err := version.ParseGeneric(release)
	if err != nil || v.Major() != 3 {
		return 0
	}
	return EtcdMinor(v.Minor())
}

// EtcdPatchOf reads the patch number of a release. It is zero for a minor version alone.
func EtcdPatchOf(release string) uint {
	v, err := version.ParseGeneric(release)
	if err != nil {
		return 0
	}
	return v.Patch()
}

// LeastPatch returns the patch release that etcd's upgrade guide asks of all members before any runs
// the next minor version, or zero if there is none. kubeadm's own releases stay below both.
func (m EtcdMinor) LeastPatch() uint {
	switch m {
	case 5:
		return 26 // It repairs the list of members, which 3.6 reads from another store.
	case 6:
		return 11
	}
	return 0
}
