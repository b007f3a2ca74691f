package masters

import (
	"context"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// The steps that are done once for each legacy master, and recorded under these prefixes and its name.
const (
	stepStopAPIServer = "freeze "
	stepRestart       = "thaw "
	// stepGiveUp says that the master runs no scripts.
	stepGiveUp = "broken "
)

// legacyMasters stops, deletes or restarts the masters that a migration leaves behind.
type legacyMasters struct{ *common }

// stop stops the legacy masters, and only then snapshots their
// disks, so that the snapshots hold every write that was ever acknowledged.
func (l legacyMasters) stop(ctx context.Context) (stage, error) {
	m, legacy := l.in.record.Migration, l.in.legacy()
	if m.Source == "" {
		if err := l.syncMember(ctx, legacy); err != nil {
			return stay, err
		}
	}
	err := l.store.once(ctx, "snapshots", func() error {
		if err := each(ctx, legacy.where(hasVM), l.vms.deallocate); err != nil {
			return err
		}
		return l.snapshots.takeAll(ctx, legacy, m.Started)
	})
	if err != nil || m.From != m.To {
		return BlockAPICalls, err
	}
	if _, err := sources(l).check(ctx, m.Source); err != nil {
		return stay, err
	}
	if err := l.store.once(ctx, "preflight", func() error { return successors(l).checkNewSet(ctx, l.in.spec.Replicas) }); err != nil {
		return stay, err
	}
	// A restore on the same system needs the names, so it has nothing but the snapshots to fall back on.
	return BlockAPICalls, l.vms.deleteSet(ctx, legacy)
}

// syncMember picks the member to start again from, and makes sure that it does not
// lag: with all API servers stopped, a linearizable read brings it up to the last write.
func (l legacyMasters) syncMember(ctx context.Context, legacy set) error {
	migration, disks, vms := l.in.record.Migration, legacy.where(hasDisk), legacy.where(hasVM)
	if len(disks) == 0 {
		return chain.Stalled(reason.EtcdDataLost, "the legacy masters have no etcd disk: give them their old image back, and restore a snapshot")
	}
	source := disks[0]
	// A lone member cannot lag, so it need not run.
	alone := len(disks) == 1 && len(vms) == 0
	if len(disks) == 1 && len(vms) == 1 {
		power, err := l.vms.power(ctx, source.VM)
		if err != nil {
			return err
		}
		alone = power != running
	}
	if !alone {
		if err := each(ctx, vms, l.stopAPIServer); err != nil {
			return err
		}
		stoppedServers := legacy.where(func(m master) bool { return l.store.done(stepStopAPIServer + m.name()) })
		if len(stoppedServers) <= len(disks)/2 {
			return chain.Stalled(reason.NoQuorum, "too few legacy masters work to tell which has the last write: give them their old image back, which repairs them, and migrate then")
		}
		source = stoppedServers[migration.FailedSources%len(stoppedServers)]
		report, err := l.vms.runScript(ctx, source.VM, remote.SyncMember())
		if broken(err) { // Its etcd is down, or a reboot has started its API server again.
			migration.FailedSources, l.in.record.Done = migration.FailedSources+1, nil
			return chain.Join(err, l.store.save(ctx))
		} else if err != nil {
			return err
		}
		migration.Revision = report.Revision
	}
	migration.Source = l.snapshots.id(source, migration.Started)
	return l.store.save(ctx)
}

// stopAPIServer returns nil once the master's API server is stopped: by a script or, if it runs none, with its VM.
func (l legacyMasters) stopAPIServer(ctx context.Context, m master) error {
	if !l.store.done(stepGiveUp + m.name()) {
		err := l.store.once(ctx, stepStopAPIServer+m.name(), func() error { return l.startAndRun(ctx, m, remote.StopAPIServer()) })
		if !broken(err) {
			return err
		}
		if err := l.store.markDone(ctx, stepGiveUp+m.name()); err != nil {
			return err
		}
	}
	return l.vms.deallocate(ctx, m)
}

func (l legacyMasters) startAndRun(ctx context.Context, m master, script string) error {
	if err := l.vms.start(ctx, m); err != nil {
		return err
	}
	_, err := l.vms.runScript(ctx, m.VM, script)
	return err
}

// delete is the point of no return.
func (l legacyMasters) delete(ctx context.Context) (stage, error) {
	m := l.in.record.Migration
	if m.From == m.To {
		return UnblockAPICalls, nil
	}
	// Taking them again is a read, unless someone has deleted one.
	if err := l.store.once(ctx, "snapshots", func() error { return l.snapshots.takeAll(ctx, l.in.legacy(), m.Started) }); err != nil {
		return stay, err
	}
	return UnblockAPICalls, l.vms.deleteSet(ctx, l.in.legacy())
}

// rollBack removes the new masters before it starts the legacy ones: two etcd
// clusters must never serve behind one address.
func (l legacyMasters) rollBack(ctx context.Context) (stage, error) {
	err := l.store.once(ctx, "snapshots", func() error {
		if err := awaitNoDeployment(ctx, l.scope); err != nil {
			return err
		}
		// What the deployment made in its last moments was not there to be seen when this reconcile began.
		seen, err := observe(ctx, l.deps, l.scope, l.in.record)
		if err != nil {
			return err
		}
		l.in.seen = seen
		if err := each(ctx, l.in.seen.masters, l.vms.delete); err != nil {
			return err
		}
		return l.snapshots.takeAll(ctx, l.in.seen.set, l.in.record.Since)
	})
	if err == nil {
		err = l.store.once(ctx, "delete", func() error { return l.vms.deleteSet(ctx, l.in.seen.set) })
	}
	if err != nil {
		return stay, err
	}

	l.in.record.Migration.RolledBack, l.in.record.Deployment.Failures = true, 0
	if l.in.record.Migration.Restore {
		return UnblockAPICalls, nil // There was nothing that served.
	}
	return UnblockAPICalls, l.restart(ctx, l.in.legacy())
}

// restart returns nil once the legacy masters serve. A minority that does not is repaired afterwards.
func (l legacyMasters) restart(ctx context.Context, legacy set) error {
	vms, quorum := legacy.where(hasVM), len(legacy.where(hasDisk))/2+1
	if len(vms) < quorum {
		return nil // They get their VMs back once the migration is over.
	}
	err := each(ctx, vms, func(ctx context.Context, m master) error {
		return l.store.once(ctx, stepRestart+m.name(), func() error {
			if m.vm.Busy() {
				return waiting("waiting for Azure to finish with %s", m.name())
			}
			return l.startAndRun(ctx, m, remote.RestartKubelet())
		})
	})
	restarted := legacy.where(func(m master) bool { return l.store.done(stepRestart + m.name()) })
	if len(restarted) < quorum || (err != nil && !broken(err)) {
		return err
	}
	errs := make([]error, len(restarted))
	for i, m := range restarted {
		if _, errs[i] = l.vms.runScript(ctx, m.VM, remote.Inspect()); errs[i] == nil {
			return nil
		}
	}
	return chain.Join(errs...)
}
