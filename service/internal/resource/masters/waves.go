package masters

import (
	"context"
	"slices"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/vm"
	"github.com/azure-operator/azure-operator/service/internal/waves"
)

// askPolicy finds out whether a RolloutPolicy holds the masters' changes. It must follow the spec's revision.
func (r reviser) askPolicy(ctx context.Context) (err error) {
	r.in.hold, err = waves.Gate(ctx, r.deps, r.scope, r.in.changes())
	return err
}

// changes compares the masters with the spec. Certificates that are due for renewal are no change.
func (in *input) changes() waves.Observation {
	vms := in.seen.where(hasVM)
	running, known := in.runningVersion()
	o := waves.Observation{
		Masters: true, Spec: in.spec.Machine, RestartAt: in.spec.Template.RolloutAfter, Values: in.revisions.Values(in.spec.Machine),
		Machines: len(vms), Missing: len(vms) < in.spec.Replicas, Exempt: !known,
	}
	if known && running != in.spec.Version {
		o.Differences = append(o.Differences, model.VersionDifference(running, in.spec.Version))
	}
	after := in.spec.Template.RolloutAfter
	for _, m := range vms {
		o.Differences = append(o.Differences, in.revisions.Differences(m.vm.Tag(vm.HashTag), in.spec.Machine)...)
		if created, known := m.created(); known && created.Before(after) && !after.After(in.now) {
			o.Differences = append(o.Differences, model.RestartDifference(created, after))
		}
	}
	return o
}

// withoutHeldVersion returns the spec with the version that the masters have, if a policy holds a newer one.
// Repairs, renewals and new members then go on as if the upgrade had not been asked for.
func (in *input) withoutHeldVersion() (model.Machine, bool) {
	if !in.hold.Held() {
		return model.Machine{}, false
	}
	newest, _ := in.runningVersion()
	for _, m := range in.seen.where(hasVM) {
		newest = slices.MaxFunc([]model.Version{newest, m.version()}, model.Version.Compare)
	}
	// A disk that has had a newer etcd needs that version, also while it has no VM.
	if in.spec.Version.Compare(newest) <= 0 || slices.ContainsFunc(in.record.Etcd.Upgraded, func(i int) bool { return !hasVM(in.seen.masters[i]) }) {
		return model.Machine{}, false
	}
	limited, found := in.revisions.LimitVersion(in.spec.Machine, newest)
	return limited, found && limited.Version == newest && limited.Image.OS() == in.spec.Image.OS()
}

// held reports whether a policy keeps the master from being replaced.
func (in *input) held(m master) bool {
	return in.hold.Held() && !m.deleted && hasVM(m) && !in.dueForRenewal(m) && !in.revisions.Rotates(m.vm.Tag(vm.HashTag), in.spec.Machine)
}

// awaitAdmission returns a wait for as long as a policy holds any change.
func (in *input) awaitAdmission() error {
	if !in.hold.Held() {
		return nil
	}
	return in.hold.Wait("the masters will be replaced")
}
