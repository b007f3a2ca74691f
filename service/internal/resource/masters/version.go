package masters

import (
	"cmp"
	"maps"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// runningVersion returns the version of the last finished creation or upgrade.
func (in *input) runningVersion() (model.Version, bool) {
	v, err := model.ParseVersion(in.record.RunningVersion)
	return v, err == nil
}

// nextVersion returns the version that masters are made with. It is the spec's,
// unless that moved on by a minor while a roll was under way, which must end first.
func (in *input) nextVersion() model.Version {
	running, known := in.runningVersion()
	if known && in.spec.Version.Minor == running.Minor+2 && in.spec.Image == (model.Image{}) {
		for _, m := range in.seen.where(hasVM) {
			if !in.isLeaving(m) && m.version().Minor == running.Minor+1 {
				return m.version()
			}
		}
	}
	return in.spec.Version
}

// refusal returns a stall if the spec asks for a change that cannot be made safely.
func (in *input) refusal() error {
	if err := in.scalingRefusal(); err != nil {
		return err
	}
	if running, known := in.runningVersion(); known {
		return cmp.Or(in.etcdRefusal(running), in.versionRefusal(running))
	}
	return nil
}

// field names the place where the user writes a setting: in the KubeadmControlPlane, or else as an annotation.
func (in *input) field(path, annotation string) string {
	if in.cluster.ControlPlane != "" {
		return "the KubeadmControlPlane's " + path
	}
	return "metadata.annotations[" + annotation + "]"
}

func (in *input) versionRefusal(running model.Version) error {
	refuse := func(format string, args ...any) error {
		return chain.Stalled(reason.UnsupportedVersion, in.field("spec.version", model.VersionAnnotation)+": "+format, args...)
	}
	// A master that never served on a newer version does not keep the user from going back.
	target, newest := in.spec.Version, running
	for _, m := range in.members() {
		if v, err := model.ParseVersion(m.node.Version); err == nil && joined(m) && v.Compare(newest) > 0 && !in.restoresOlderEtcd() {
			newest = v
		}
	}
	if err := model.CheckUpgrade(running, newest, target); err != nil {
		return refuse("%v", err)
	}
	if target != running && (in.record.Migration != nil || in.seen.other.inUse()) {
		return refuse("the version cannot change during a migration or a restore: set %s again, and upgrade afterwards", running)
	}
	for _, name := range slices.Sorted(maps.Keys(in.seen.nodes)) {
		if v, err := model.ParseVersion(in.seen.nodes[name].Version); err == nil && target != running && v.Minor+model.MaxKubeletLag < target.Minor {
			return refuse("the node %s runs %s, which %s no longer serves: upgrade its pool first", name, v, target)
		}
	}
	return nil
}
