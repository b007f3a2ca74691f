package model

import (
	"slices"
	"time"
)

// The settings that a RolloutPolicy treats apart from the others.
const (
	VersionSetting     = "version"
	sizeSetting        = "vmSize"
	imageSetting       = "image"
	bootstrapSetting   = "bootstrap configuration"
	authoritiesSetting = "set of certificate authorities"
)

// Difference is one setting in which a machine is not as specified. From and To are versions, or else
// digests that are the same in every cluster whose manifests say the same.
type Difference struct {
	Setting string `json:"setting"`
	From    string `json:"from"`
	To      string `json:"to"`
}

// VersionDifference returns the difference between two versions.
func VersionDifference(from, to Version) Difference {
	return Difference{VersionSetting, from.String(), to.String()}
}

// RestartDifference is that of a machine which is older than the time of a restart.
func RestartDifference(created, after time.Time) Difference {
	return Difference{"restart time", created.UTC().Format(time.RFC3339), after.UTC().Format(time.RFC3339)}
}

// Differences compares a machine that has the hash with a spec. A rotation of the authorities is not among them.
func (rs Revisions) Differences(hash string, spec Machine) (all []Difference) {
	if rs.FirstHash(hash) == rs.FirstHash(spec.Hash()) {
		return nil
	}
	was, wasKnown := rs.Of(hash)
	if wasKnown && was.Machine.Version != spec.Version {
		all = append(all, VersionDifference(was.Machine.Version, spec.Version))
	}
	is, known := rs.Of(spec.Hash())
	if !known || !wasKnown {
		return append(all, Difference{"spec", hash, spec.Hash()})
	}
	for _, setting := range was.differences(is) {
		if setting != VersionSetting && setting != authoritiesSetting {
			all = append(all, Difference{setting, was.Machine.digestOf(setting), is.Machine.digestOf(setting)})
		}
	}
	return all
}

// Values returns the digests of a spec's settings, as a Difference would have them. It returns none if the spec is not on record.
func (rs Revisions) Values(spec Machine) []string {
	r, known := rs.Of(spec.Hash())
	if !known {
		return nil
	}
	return []string{r.Machine.digestOf(sizeSetting), r.Machine.digestOf(imageSetting), r.Machine.digestOf(bootstrapSetting), r.Machine.digestOf("")}
}

// digestOf has a digest of its own for each setting that changes often, and one for all the others.
func (m Machine) digestOf(setting string) string {
	switch setting {
	case sizeSetting:
		return Machine{Size: m.Size}.Hash()
	case imageSetting:
		return Machine{Size: setting, Image: m.Image.lower()}.Hash() // The name tells an unset image from unset bootstrap data.
	case bootstrapSetting:
		return Machine{Bootstrap: m.Bootstrap}.Hash()
	}
	m.Version, m.Size, m.Image, m.Bootstrap, m.Authorities, m.Revision = Version{}, "", Image{}, "", 0, ""
	return m.Hash()
}

// Rotates reports whether a machine that has the hash is known to lack the spec's authorities.
func (rs Revisions) Rotates(hash string, spec Machine) bool {
	was, known := rs.Of(hash)
	return known && was.Machine.Authorities != spec.Authorities
}

// LimitVersion returns the spec with the newest version on record that is no newer than limit, and
// with the image that goes with that. It reports false if there is none.
func (rs Revisions) LimitVersion(spec Machine, limit Version) (Machine, bool) {
	older := slices.DeleteFunc(slices.Clone(rs), func(r Revision) bool { return r.Machine.Version.Compare(limit) > 0 })
	if len(older) == 0 {
		return spec, false
	}
	newest := slices.MaxFunc(older, func(a, b Revision) int { return a.Machine.Version.Compare(b.Machine.Version) }).Machine
	spec.Version, spec.Image, spec.Revision, spec.HashesNoAcceleration = newest.Version, newest.Image, "", false
	return spec, true
}
