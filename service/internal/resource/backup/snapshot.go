// Package backup takes the snapshot of an EtcdBackup, and creates and prunes a Cluster's EtcdBackups.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// attempts is how many members in a row must be unhealthy for a backup to count as failed. It is still tried again.
const attempts = 6

// Snapshot returns the resource that takes an EtcdBackup's snapshot, once.
func Snapshot(deps *scope.Deps) chain.Resource[*scope.Backup] {
	return chain.NewResource("snapshot", func(ctx context.Context, p *scope.Backup) error {
		return snapshotter{deps, p}.ensure(ctx)
	}, func(ctx context.Context, p *scope.Backup) error {
		return azure.DeleteOwned(ctx, p.Azure, p.Placement.BackupSnapshot())
	})
}

type snapshotter struct {
	deps  *scope.Deps
	scope *scope.Backup
}

func (s snapshotter) ensure(ctx context.Context) error {
	p, id := s.scope, s.scope.Placement.BackupSnapshot()
	snapshot, err := azure.Get[armcompute.Snapshot](ctx, p.Azure, id)
	switch {
	case azure.IsNotFound(err) && p.Record().Backup.Taken:
		return chain.Stalled(reason.SnapshotNotFound, "%s is gone from the group %s, so this backup cannot be restored: delete it", id.Describe(), id.GroupID().Name())
	case azure.IsNotFound(err):
		return s.take(ctx, id)
	case err != nil:
		return err
	}
	live := azure.ResourceOf(snapshot)
	switch {
	case !p.Azure.Owns(live) || !p.Azure.InCluster(live):
		return azure.Foreign(live)
	case live.Failed() && !p.Record().Backup.Taken:
		return chain.Join(azure.DeleteOwned(ctx, p.Azure, id), chain.Stalled(reason.BackupFailed, "Azure failed to take %s, which is tried again", id.Describe()))
	case !p.Record().Backup.Taken && !azure.SnapshotComplete(snapshot):
		return chain.Pending(reason.WaitingForAzure, "waiting for %s to be complete", id.Describe())
	}
	p.Snapshot.Set(live)
	return s.deps.Save(ctx, p, func(r *state.Record) { r.Placement, r.Backup = &p.Placement, state.Backup{Taken: true} })
}

func (s snapshotter) take(ctx context.Context, id model.ID) error {
	p := s.scope
	if p.Masters == nil {
		return p.Unavailable
	}
	stored, err := state.Read(ctx, s.deps.Live, p.Masters)
	if err != nil {
		return err
	}
	masters := stored.Value().Masters
	if err := cmp.Or(awaitServing(masters), s.ensureGroup(ctx, id.GroupID())); err != nil {
		return err
	}
	if err := s.deps.Save(ctx, p, func(r *state.Record) { r.Placement = &p.Placement }); err != nil {
		return err
	}
	member, err := s.healthyMember(ctx)
	if err != nil {
		return err
	}
	vm, vmErr := azure.Get[azure.Resource](ctx, p.Azure, p.Placement.ID(model.VirtualMachines, member.VM))
	disk, err := azure.Get[armcompute.Disk](ctx, p.Azure, p.Placement.ID(model.Disks, member.EtcdDisk))
	if err := cmp.Or(vmErr, err); err != nil {
		return err
	}
	if live := azure.ResourceOf(disk); !p.Azure.InCluster(live) {
		return azure.Foreign(live)
	}
	// A policy may ask of the snapshot the tags that the disk has.
	tags := maps.Clone(model.Tags(azure.ResourceOf(disk).Tags))
	maps.DeleteFunc(tags, func(name, _ string) bool { return strings.HasPrefix(strings.ToLower(name), model.TagPrefix) })
	maps.Copy(tags, model.Tags{
		model.TakenTag: model.Timestamp(s.deps.Clock.Now()), model.VersionTag: vm.Tag(model.VersionTag), model.EtcdTag: vm.Tag(model.EtcdTag),
		model.ClusterUIDTag: masters.ClusterUID, model.DiskDriverTag: strconv.FormatBool(masters.DiskDriverByDefault),
	})
	_, err = azure.Own(ctx, p.Azure, model.Ref{ID: id}, tags, azure.With(azure.IncrementalSnapshot(model.IDOf(disk.ID), azure.CustomerEncryption(disk))))
	return chain.Join(err, chain.Pending(reason.WaitingForAzure, "waiting for %s to be complete", id.Describe()))
}

// awaitServing returns nil if the masters' disks hold what the cluster serves.
func awaitServing(masters state.Masters) error {
	switch {
	case masters.ClusterUID == "":
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters to serve the cluster's API")
	case masters.Hibernation.Phase.APIOff():
		return chain.Pending(reason.Hibernated, "the cluster is stopped, and is backed up once it has started")
	case masters.Migration != nil && masters.Stage != state.WaitForBackupConfirmation:
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters' migration or restore to end")
	}
	return nil
}

// ensureGroup creates a backup group that is missing. It gets no owner's tags, so that nothing deletes it.
func (s snapshotter) ensureGroup(ctx context.Context, id model.ID) error {
	if id.Equal(s.scope.Placement.Group()) {
		return nil
	}
	_, err := azure.Ensure(ctx, s.scope.Azure, id, func(group *armresources.ResourceGroup) error {
		group.Location = cmp.Or(group.Location, &s.scope.Placement.Location)
		return s.scope.Azure.MayUse(azure.ResourceOf(group))
	})
	return err
}

// healthyMember returns a master whose member has just answered a linearizable read, and so has every acknowledged write on its disk.
// The first that is Ready is asked first, since a snapshot is only as large as its difference from the last of the same disk.
func (s snapshotter) healthyMember(ctx context.Context) (state.MasterMachine, error) {
	p := s.scope
	machines, err := machine.For(s.deps, &scope.Base{Object: p.Masters}).List(ctx)
	if err != nil {
		return state.MasterMachine{}, err
	}
	machines = slices.DeleteFunc(machines, func(m *machine.Machine) bool {
		// A copy of a Machine under another name is no master's.
		return m.Status.NodeRef.Name == "" || m.Record.Master.VM != m.Name
	})
	if len(machines) == 0 {
		return state.MasterMachine{}, chain.Pending(reason.WaitingForMasters, "waiting for a master to join")
	}
	unready := func(m *machine.Machine) bool {
		return !meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineReadyCondition)
	}
	machines = slices.Concat(slices.DeleteFunc(slices.Clone(machines), unready), slices.DeleteFunc(machines, func(m *machine.Machine) bool { return !unready(m) }))

	failures := p.Record().Backup.Failures
	member := machines[failures%uint(len(machines))].Record.Master
	err = s.inspect(ctx, member.VM)
	if _, refused := errors.AsType[*azure.Error](err); !refused && !errors.Is(err, errUnhealthy) {
		return member, s.unlessFailed(failures, err)
	}
	if err := s.deps.Save(ctx, p, func(r *state.Record) { r.Backup.Failures++ }); err != nil {
		return member, err
	}
	return member, s.unlessFailed(failures+1, chain.Pending(reason.WaitingForMasters, "%s cannot be backed up: %v", member.VM, err))
}

// unlessFailed turns a wait into a stall once too many members have been unhealthy, until one is not.
func (snapshotter) unlessFailed(failures uint, err error) error {
	if failures < attempts || chain.OutcomeOf(err).State != chain.StatePending {
		return err
	}
	return chain.Stalled(reason.BackupFailed, "no master has a healthy member of etcd, which is checked again: `azure-operator status` says what is wrong with them").After(30 * time.Second)
}

var errUnhealthy = errors.New("its member is not healthy")

func (s snapshotter) inspect(ctx context.Context, name string) error {
	stdout, err := azure.RunScript(ctx, s.scope.Azure, s.scope.Placement.ID(model.VirtualMachines, name), remote.Inspect())
	if err != nil {
		return err
	}
	report, err := remote.Parse(stdout)
	switch {
	case err != nil:
		return fmt.Errorf("%w (%w)", errUnhealthy, err)
	case !slices.Contains(report.Members, remote.Member{Name: name, Healthy: true}):
		return errUnhealthy
	}
	return nil
}
