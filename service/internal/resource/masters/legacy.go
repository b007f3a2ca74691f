package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// deallocateLegacy stops the legacy masters, and only then snapshots their
// disks, so that the snapshots hold every write that was ever acknowledged.
func deallocateLegacy(ctx context.Context, r *run) (state, error) {
	m, legacy := r.record.Migration, r.legacy()
	if m.Source == "" {
		if err := r.syncMember(ctx, legacy); err != nil {
			return "", err
		}
	}
	err := r.once(ctx, "snapshots", func() error {
		if err := each(ctx, legacy.where(hasVM), r.deallocate); err != nil {
			return err
		}
		return r.snapshotAll(ctx, legacy, m.Started)
	})
	if err != nil || m.From != m.To {
		return BlockAPICalls, err
	}
	if err := r.checkSource(ctx, m.Source); err != nil {
		return "", err
	}
	// A restore on the same system needs the names, so it has nothing but the snapshots to fall back on.
	return BlockAPICalls, r.deleteSet(ctx, legacy)
}

// syncMember picks the member to start again from, and makes sure that it does not
// lag: with all API servers stopped, a linearizable read brings it up to the last write.
func (r *run) syncMember(ctx context.Context, legacy set) error {
	migration, disks, vms := r.record.Migration, legacy.where(hasDisk), legacy.where(hasVM)
	if len(disks) == 0 {
		return chain.Stalled(reason.EtcdDataLost, "the legacy masters have no etcd disk: give them their old image back, and restore a snapshot")
	}
	source := disks[0]
	// A lone member cannot lag, so it need not run.
	alone := len(disks) == 1 && len(vms) == 0
	if len(disks) == 1 && len(vms) == 1 {
		power, err := r.power(ctx, source.VM)
		if err != nil {
			return err
		}
		alone = power != running
	}
	if !alone {
		if err := each(ctx, vms, r.stopAPIServer); err != nil {
			return err
		}
		stoppedServers := legacy.where(func(m master) bool { return r.done("freeze " + m.name()) })
		if len(stoppedServers) <= len(disks)/2 {
			return chain.Stalled(reason.NoQuorum, "too few legacy masters work to tell which has the last write: give them their old image back, which repairs them, and migrate then")
		}
		source = stoppedServers[migration.FailedSources%len(stoppedServers)]
		report, err := r.runScript(ctx, source.VM, remote.SyncMember())
		if broken(err) { // Its etcd is down, or a reboot has thawed it.
			migration.FailedSources, r.record.Done = migration.FailedSources+1, nil
			return chain.Join(err, r.save(ctx))
		} else if err != nil {
			return err
		}
		migration.Revision = report.Revision
	}
	migration.Source = r.snapshotID(source, migration.Started)
	return r.save(ctx)
}

// stopAPIServer returns nil once the master's API server is stopped: by a script or, if it runs none, with its VM.
func (r *run) stopAPIServer(ctx context.Context, m master) error {
	if !r.done("broken " + m.name()) {
		err := r.once(ctx, "freeze "+m.name(), func() error { return r.startAndRun(ctx, m, remote.StopAPIServer()) })
		if !broken(err) {
			return err
		}
		if err := r.once(ctx, "broken "+m.name(), func() error { return nil }); err != nil {
			return err
		}
	}
	return r.deallocate(ctx, m)
}

func (r *run) startAndRun(ctx context.Context, m master, script string) error {
	if err := r.start(ctx, m); err != nil {
		return err
	}
	_, err := r.runScript(ctx, m.VM, script)
	return err
}

// deleteLegacy is the point of no return.
func deleteLegacy(ctx context.Context, r *run) (state, error) {
	m := r.record.Migration
	if m.From == m.To {
		return UnblockAPICalls, nil
	}
	// Taking them again is a read, unless someone has deleted one.
	if err := r.once(ctx, "snapshots", func() error { return r.snapshotAll(ctx, r.legacy(), m.Started) }); err != nil {
		return "", err
	}
	return UnblockAPICalls, r.deleteSet(ctx, r.legacy())
}

// rollBack removes the new masters before it starts the legacy ones: two etcd
// clusters must never serve behind one address.
func rollBack(ctx context.Context, r *run) (state, error) {
	err := r.once(ctx, "snapshots", func() error {
		if err := awaitNoDeployment(ctx, r.Masters); err != nil {
			return err
		}
		// What the deployment made in its last moments was not there to be seen when this reconcile began.
		if err := r.observe(ctx); err != nil {
			return err
		}
		if err := each(ctx, r.seen.masters, r.deleteVM); err != nil {
			return err
		}
		return r.snapshotAll(ctx, r.seen.set, r.record.Since)
	})
	if err == nil {
		err = r.once(ctx, "delete", func() error { return r.deleteSet(ctx, r.seen.set) })
	}
	if err != nil {
		return "", err
	}

	r.record.Migration.RolledBack, r.record.Failures = true, 0
	if r.record.Migration.Restore {
		return UnblockAPICalls, nil // There was nothing that served.
	}
	return UnblockAPICalls, r.restartLegacy(ctx, r.legacy())
}

// restartLegacy returns nil once the legacy masters serve. A minority that does not is repaired afterwards.
func (r *run) restartLegacy(ctx context.Context, legacy set) error {
	vms, quorum := legacy.where(hasVM), len(legacy.where(hasDisk))/2+1
	if len(vms) < quorum {
		return nil // They get their VMs back once the move is over.
	}
	err := each(ctx, vms, func(ctx context.Context, m master) error {
		return r.once(ctx, "thaw "+m.name(), func() error {
			if m.vm.Busy() {
				return waiting("waiting for Azure to finish with %s", m.name())
			}
			return r.startAndRun(ctx, m, remote.RestartKubelet())
		})
	})
	restarted := legacy.where(func(m master) bool { return r.done("thaw " + m.name()) })
	if len(restarted) < quorum || (err != nil && !broken(err)) {
		return err
	}
	errs := make([]error, len(restarted))
	for i, m := range restarted {
		if _, errs[i] = r.runScript(ctx, m.VM, remote.Inspect()); errs[i] == nil {
			return nil
		}
	}
	return chain.Join(errs...)
}
