package masters

import (
	"maps"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// maxKubeletLag is how many minor versions a kubelet may be behind the API server.
const maxKubeletLag = 3

// nextVersion returns the version that masters are made with. It is the spec's,
// unless that moved on by a minor while a roll was under way, which must end first.
func (r *run) nextVersion() model.Version {
	running, known := r.runningVersion()
	if known && r.Spec.Version.Minor == running.Minor+2 && r.Spec.Image == (model.Image{}) {
		for _, m := range r.seen.where(hasVM) {
			if m.version().Minor == running.Minor+1 {
				return m.version()
			}
		}
	}
	return r.Spec.Version
}

// refusal returns a stall if the spec asks for a change that cannot be made safely.
func (r *run) refusal() error {
	if existing := max(len(r.seen.where(hasDisk)), len(r.seen.other.where(hasDisk))); existing > r.Spec.Replicas && r.record.Migration == nil {
		return chain.Stalled(reason.UnsupportedChange, "%s: three masters cannot become one: set it to 3 again", r.field("spec.replicas", model.ReplicasAnnotation))
	}
	if running, known := r.runningVersion(); known {
		return r.versionRefusal(running)
	}
	return nil
}

// field names the place where the user writes a setting: in the KubeadmControlPlane, or else as an annotation.
func (r *run) field(path, annotation string) string {
	if r.Cluster.ControlPlane != "" {
		return "the KubeadmControlPlane's " + path
	}
	return "metadata.annotations[" + annotation + "]"
}

func (r *run) versionRefusal(running model.Version) error {
	refuse := func(format string, args ...any) error {
		return chain.Stalled(reason.UnsupportedVersion, r.field("spec.version", model.VersionAnnotation)+": "+format, args...)
	}
	// A master that never served on a newer version does not keep the user from going back.
	target, newest := r.Spec.Version, running
	for _, m := range r.seen.where(joined) {
		if v, err := model.ParseVersion(m.node.Version); err == nil && v.Compare(newest) > 0 {
			newest = v
		}
	}
	if err := model.CheckUpgrade(running, newest, target); err != nil {
		return refuse("%v", err)
	}
	if target != running && (r.record.Migration != nil || r.seen.other.inUse()) {
		return refuse("the version cannot change during a migration or a restore: set %s again, and upgrade afterwards", running)
	}
	for _, name := range slices.Sorted(maps.Keys(r.seen.nodes)) {
		if v, err := model.ParseVersion(r.seen.nodes[name].Version); err == nil && target != running && v.Minor+maxKubeletLag < target.Minor {
			return refuse("the node %s runs %s, which %s no longer serves: upgrade its pool first", name, v, target)
		}
	}
	return nil
}
