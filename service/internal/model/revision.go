package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Defaults are what a machine gets for the settings that its manifest leaves out, where that depends on
// Azure or on the cluster. One that is not known is zero.
type Defaults struct {
	OSDiskGB     int32  `json:"osDiskGB,omitempty"`
	OSDiskType   string `json:"osDiskType,omitempty"`
	DataDiskType string `json:"dataDiskType,omitempty"`
	SSHKey       string `json:"sshKey,omitempty"`
	Identity     ID     `json:"identity,omitempty"`
	// Placement is that of an ephemeral OS disk.
	Placement DiffDiskPlacement `json:"placement,omitempty"`
	// AcceleratedNICs is how many of the first NICs get accelerated networking.
	AcceleratedNICs int `json:"acceleratedNICs,omitempty"`
}

// Revision is one kind of machine, however its manifests have spelled it.
type Revision struct {
	// Hashes are those of its spellings. A group's new machines get the first.
	Hashes []string `json:"hashes"`
	// Machine is the first spelling. Its Bootstrap leaves out the kubeadm settings that equal their defaults.
	Machine  Machine  `json:"machine"`
	Defaults Defaults `json:"defaults"`
}

// Revisions are those of an object's spec and of its machines. A hash alone cannot tell a new spelling from a new machine.
type Revisions []Revision

func (rs Revisions) index(hash string) int {
	return slices.IndexFunc(rs, func(r Revision) bool { return slices.Contains(r.Hashes, hash) })
}

// Of returns the revision that has the hash.
func (rs Revisions) Of(hash string) (Revision, bool) {
	if i := rs.index(hash); i >= 0 {
		return rs[i], true
	}
	return Revision{}, false
}

// FirstHash returns the hash that new machines of the same revision get, or hash itself if it has no revision.
func (rs Revisions) FirstHash(hash string) string {
	if r, known := rs.Of(hash); known {
		return r.Hashes[0]
	}
	return hash
}

// Distinguish returns a spec with the Hash by which the revisions know it. `acceleratedNetworking: false` has the hash of
// the spec without it, as it had when it was the default, unless the machines of that spec have accelerated networking.
func (rs Revisions) Distinguish(spec Machine) Machine {
	if !spec.NoAcceleratedNetworking {
		return spec
	}
	own := spec
	own.HashesNoAcceleration = true
	if without, known := rs.Of(spec.Hash()); rs.index(own.Hash()) >= 0 || (known && without.effective().AcceleratedNetworking) {
		return own
	}
	return spec
}

// Accelerated says for each NIC of a spec whether it has accelerated networking. The default is that
// of the spec's revision, so that all its machines are alike, and a later change is known to need new ones.
func (rs Revisions) Accelerated(spec Machine) (on []bool) {
	if r, known := rs.Of(spec.Hash()); known {
		spec = r.effective()
	}
	for _, nic := range spec.NICs() {
		on = append(on, nic.AcceleratedNetworking)
	}
	return on
}

// With returns the revisions and that of a spec. isNew is false if it only spells one of them in another way.
// bootstrap is the spec's Bootstrap, less the kubeadm settings that equal their defaults.
func (rs Revisions) With(spec Machine, bootstrap string, defaults Defaults) (all Revisions, isNew bool) {
	hash := spec.Hash()
	spec.Bootstrap = bootstrap
	next := Revision{Hashes: []string{hash}, Machine: spec, Defaults: defaults}
	if i := slices.IndexFunc(rs, func(r Revision) bool { return len(r.differences(next)) == 0 }); i >= 0 {
		return rs.withHash(i, hash), false
	}
	return append(slices.Clone(rs), next), true
}

func (rs Revisions) withHash(i int, hash string) Revisions {
	rs = slices.Clone(rs)
	rs[i].Hashes = append(slices.Clone(rs[i].Hashes), hash)
	return rs
}

// Recognize adds to the spec's revision those of the hashes that are not on record, as after the record's loss, and that are of another spelling.
func (rs Revisions) Recognize(spec Machine, hashes []string) Revisions {
	if current := rs.index(spec.Hash()); current >= 0 && slices.ContainsFunc(hashes, func(hash string) bool { return rs.index(hash) < 0 }) {
		spellings := rs[current].spellings(spec)
		for _, hash := range hashes {
			if _, same := spellings[hash]; same && rs.index(hash) < 0 {
				rs = rs.withHash(current, hash)
			}
		}
	}
	return rs
}

// InUse returns the revisions of the spec and of the machines that have the hashes, which it recognizes first.
func (rs Revisions) InUse(spec Machine, hashes []string) Revisions {
	used := append([]string{spec.Hash()}, hashes...)
	return slices.DeleteFunc(slices.Clone(rs.Recognize(spec, hashes)), func(r Revision) bool {
		return !slices.ContainsFunc(r.Hashes, func(hash string) bool { return slices.Contains(used, hash) })
	})
}

// EarlierSpec is why a machine is outdated of which only the hash is known.
const EarlierSpec = "it was made from an earlier spec"

// WhyOutdated completes the sentence "it is deleted because" for a machine with the hash. It is "" if the spec gives the same machine.
func (rs Revisions) WhyOutdated(hash string, spec Machine) string {
	wanted := spec.Hash()
	if rs.FirstHash(hash) == rs.FirstHash(wanted) {
		return ""
	}
	was, wasKnown := rs.Of(hash)
	if is, known := rs.Of(wanted); known && wasKnown {
		return cmp.Or(DescribeChanges(was.differences(is)), EarlierSpec)
	}
	return EarlierSpec
}

// DescribeChanges completes the sentence "it is deleted because" with the names of settings, if there are any.
func DescribeChanges(settings []string) string {
	switch last := len(settings) - 1; last {
	case -1:
		return ""
	case 0:
		return "its " + settings[0] + " changes"
	default:
		return "its " + strings.Join(settings[:last], ", ") + " and " + settings[last] + " change"
	}
}

// differences names the settings that differ as written and in effect. So a default that has changed is not among them.
func (r Revision) differences(other Revision) []string {
	inEffect := r.effective().Differences(other.effective())
	return slices.DeleteFunc(r.Machine.Differences(other.Machine), func(name string) bool { return !slices.Contains(inEffect, name) })
}

// effective returns the machine with its defaults, and without the case and the order that Azure ignores.
func (r Revision) effective() Machine {
	m, d := r.Machine, r.Defaults
	m.Image, m.SSHKey = m.EffectiveImage().lower(), cmp.Or(m.SSHKey, d.SSHKey)
	m.OSDisk.SizeGB, m.OSDisk.StorageType = cmp.Or(m.OSDisk.SizeGB, d.OSDiskGB), cmp.Or(m.OSDisk.StorageType, d.OSDiskType)
	m.OSDisk.EncryptionSet, m.Security.ConfidentialDisk = m.OSDisk.EncryptionSet.lower(), m.Security.ConfidentialDisk.lower()
	m.Ephemeral.Placement = cmp.Or(m.Ephemeral.Placement, d.Placement)

	m.setPrimaryNIC(m.NICs()[0].withDefault(d.AcceleratedNICs > 0))
	m.FurtherNICs = slices.Clone(m.FurtherNICs)
	for i, nic := range m.FurtherNICs {
		m.FurtherNICs[i].NIC = nic.withDefault(d.AcceleratedNICs > i+1)
	}

	m.DataDisks = slices.SortedFunc(slices.Values(m.DataDisks), func(a, b DataDisk) int { return cmp.Compare(a.LUN, b.LUN) })
	for i, disk := range m.DataDisks {
		m.DataDisks[i].StorageType, m.DataDisks[i].EncryptionSet = cmp.Or(disk.StorageType, d.DataDiskType), disk.EncryptionSet.lower()
	}

	if m.Identities = slices.Clone(m.Identities); len(m.Identities) == 0 {
		m.Identities = []ID{d.Identity}
	}
	for i, id := range m.Identities {
		m.Identities[i] = id.lower()
	}
	slices.Sort(m.Identities[1:]) // The first is the one that azure.json names.
	return m
}

func (id ID) lower() ID { return ID(id.Key()) }

// spellings returns, by hash, the specs that differ from this one only in which defaults they write out.
func (r Revision) spellings(spec Machine) map[string]Machine {
	spec.Revision = ""
	all := map[string]Machine{spec.Hash(): spec}
	for _, respell := range r.respellings(len(spec.DataDisks)) {
		for _, m := range slices.Collect(maps.Values(all)) {
			m.DataDisks = slices.Clone(m.DataDisks)
			respell(&m)
			all[m.Hash()] = m
		}
	}
	return all
}

// respellings each write a default out, or remove it.
func (r Revision) respellings(dataDisks int) []func(*Machine) {
	// Each change doubles the spellings, so further disks change together.
	const separateDisks = 4
	d := r.Defaults
	changes := []func(*Machine){
		func(m *Machine) { toggle(&m.OSDisk.SizeGB, d.OSDiskGB) },
		func(m *Machine) { toggle(&m.OSDisk.StorageType, d.OSDiskType) },
		func(m *Machine) { toggle(&m.Image, DefaultImage(m.Version)) },
		func(m *Machine) { toggle(&m.SSHKey, d.SSHKey) },
		func(m *Machine) { toggle(&m.Ephemeral.Placement, d.Placement) },
		func(m *Machine) { m.HashesNoAcceleration = !m.HashesNoAcceleration },
		func(m *Machine) {
			toggle(&m.AcceleratedNetworking, d.AcceleratedNICs > 0 && !m.NoAcceleratedNetworking)
		},
		func(m *Machine) { m.Bootstrap = r.Machine.Bootstrap },
		func(m *Machine) {
			if slices.Equal(m.Identities, []ID{d.Identity}) {
				m.Identities = nil
			} else if len(m.Identities) == 0 && d.Identity != "" {
				m.Identities = []ID{d.Identity}
			}
		},
	}
	for first := range min(dataDisks, separateDisks+1) {
		changes = append(changes, func(m *Machine) {
			for i := first; i < dataDisks; i++ {
				toggle(&m.DataDisks[i].StorageType, d.DataDiskType)
			}
		})
	}
	return changes
}

// toggle sets a setting that is left out to its default, and the reverse.
func toggle[T comparable](setting *T, byDefault T) {
	var unset T
	switch *setting {
	case unset:
		*setting = byDefault
	case byDefault:
		*setting = unset
	}
}
