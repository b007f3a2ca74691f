package model

import (
	"regexp"
	"slices"
	"strings"
)

// TakenTag holds when the operator took a snapshot, as it is in the snapshot's name.
const TakenTag = TagPrefix + "taken"

const snapshotInfix = "-etcd-"

// EtcdSnapshot returns the ID of the snapshot of the master's etcd disk that was taken at that time.
func (m Master) EtcdSnapshot(taken string) ID {
	return m.VM.GroupID().Resource(Snapshots, m.Name+snapshotInfix+taken)
}

// workerSerial is in base 36. Its first digit stays 0 for sixty million VMs.
var workerSerial = regexp.MustCompile(`^0[0-9a-z]{5}$`)

// IsWorkerName reports whether a VM has a name that those of the node group can have.
func IsWorkerName(group, vm string) bool {
	serial, ok := strings.CutPrefix(strings.ToLower(vm), group+"-")
	return ok && workerSerial.MatchString(serial)
}

// IsMaster reports whether id is that of one of the cluster's masters.
func (p Placement) IsMaster(id ID) bool {
	return slices.ContainsFunc(p.masters(), func(m Master) bool { return m.VM.Equal(id) })
}

// IsEtcdDisk reports whether id is that of one of the cluster's etcd disks.
func (p Placement) IsEtcdDisk(id ID) bool {
	return slices.ContainsFunc(p.masters(), func(m Master) bool { return m.EtcdDisk.Equal(id) })
}

// EtcdSnapshotTime returns the rest of the name of a snapshot that is named like those of the cluster's etcd disks, or "".
func (p Placement) EtcdSnapshotTime(id ID) string {
	for _, m := range p.masters() {
		if taken, ok := strings.CutPrefix(id.Key(), m.EtcdSnapshot("").Key()); ok {
			return taken
		}
	}
	return ""
}

// masters names all that the cluster can have.
func (p Placement) masters() (all []Master) {
	for _, os := range []OS{Ubuntu, Flatcar} {
		for i := range MasterIndexes {
			all = append(all, MasterSet{p, os}.Master(i))
		}
	}
	return all
}
