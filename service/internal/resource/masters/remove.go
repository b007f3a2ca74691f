package masters

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// remover takes a master out of etcd, and deletes it with its disk.
type remover struct{ *common }

func (in *input) isLeaving(m master) bool {
	return in.record.Removal != nil && in.record.Removal.Index == m.Index && m.os == in.seen.OS
}

// neededForQuorum reports whether a master that is being removed must get a VM again first: one of two members is no quorum.
func (in *input) neededForQuorum(m master) bool {
	return in.isLeaving(m) && !in.record.Removal.MemberRemoved && hasDisk(m) && !hasVM(m) && in.seen.unreachable != nil && len(in.seen.others(m)) == 1
}

// remove returns nil once nothing is left of the master on record.
func (r remover) remove(ctx context.Context) error {
	removal := r.in.record.Removal
	m := r.in.seen.masters[removal.Index]
	if !removal.MemberRemoved {
		if err := r.leave(ctx, m); err != nil {
			return err
		}
		if err := r.forget(ctx, m); err != nil {
			return r.restoreQuorum(ctx, m, err)
		}
		removal.MemberRemoved = true
		if err := r.store.save(ctx); err != nil {
			return err
		}
	}
	if err := r.vms.delete(ctx, m); err != nil {
		return err
	}
	if err := r.cleanUp(ctx, m); err != nil {
		return err
	}
	if r.in.record.Members = len(r.in.members()); r.in.record.Members <= 3 {
		r.in.record.Members = 0
	}
	r.in.record.Removal, r.in.record.Unreachable = nil, nil
	return nil
}

// leave moves the master's pods and clients to the others. Without the API, there are none to move.
func (r remover) leave(ctx context.Context, m master) error {
	removal := r.in.record.Removal
	if !hasVM(m) || r.in.seen.unreachable != nil {
		return nil
	}
	if removal.Successor {
		if err := replacer(r).drain(ctx, m, removal.Since); err != nil {
			return err
		}
	}
	return r.store.once(ctx, "leave "+m.name(), func() error {
		// The load balancers' probes would take seconds to miss the API server.
		_, err := azure.Ensure(ctx, r.scope.Azure, m.NIC, func(nic *armnetwork.Interface) error {
			vm.LeavePools(nic, r.in.cluster.API.BackendPool, r.in.cluster.API.Internal.BackendPool)
			return nil
		})
		if err != nil {
			return err
		}
		if power, err := r.vms.power(ctx, m.VM); err != nil || power != running {
			return err
		}
		if _, err := r.vms.runScript(ctx, m.VM, remote.Leave()); !broken(err) {
			return err
		}
		return nil
	})
}

// forget has another master remove the member and the Node.
func (r remover) forget(ctx context.Context, m master) error {
	others := slices.DeleteFunc(r.in.seen.others(m), func(other master) bool { return !hasVM(other) })
	if len(others) == 0 {
		return waiting("%s is not removed until another master has a VM", m.name())
	}
	on := others[max(0, slices.IndexFunc(others, healthy))]
	return membership(r).forget(ctx, on, m, advertised(r.in.cluster, formerAddresses(m)))
}

// restoreQuorum returns why the member cannot be removed, and mends what it can. Other repairs need the API,
// and between the joining of one master and the leaving of the other, that is down if either is.
func (r remover) restoreQuorum(ctx context.Context, m master, cause error) error {
	if r.in.seen.unreachable == nil {
		return cause
	}
	if err := each(ctx, r.in.seen.where(hasVM), r.vms.startIfOff); err != nil {
		return err
	}
	removal, others := r.in.record.Removal, r.in.seen.others(m)
	if !broken(cause) || len(others) != 1 || r.in.now.Sub(removal.Since.Time) < repairAfter*time.Duration(removal.Repairs+1) {
		return cause
	}
	// If the other runs scripts, this one is more likely at fault. From then on they take turns.
	suspect := m
	if _, ran := errors.AsType[scriptError](cause); !ran || removal.Repairs%2 == 1 {
		suspect = others[0]
	}
	if err := cmp.Or(r.in.refusal(), successors(r).checkReplacing(ctx, suspect)); err != nil {
		return err
	}
	removal.Repairs++
	if err := r.store.save(ctx); err != nil {
		return err
	}
	r.events.emit(corev1.EventTypeWarning, reason.RepairingMaster, "etcd has two members and no quorum: the VM of %s is recreated around its etcd disk", suspect.name())
	return chain.Join(r.vms.delete(ctx, suspect), waiting("waiting for %s to go", suspect.name()))
}

// cleanUp follows the deletion of the VM.
func (r remover) cleanUp(ctx context.Context, m master) error {
	// Until its VM went, a master that was still joining could add a learner and a Node again. If this fails,
	// the repair of the others matters more, and the next join removes them.
	if r.in.record.Removal.Successor {
		err := r.store.once(ctx, "forget "+m.name(), func() error { return r.forget(ctx, m) })
		if err != nil && !broken(err) {
			return err
		}
		if err := kubeadmObjects(r).undoJoin(ctx); err != nil && r.in.seen.unreachable == nil {
			return err
		}
	}
	client, gone := r.scope.Azure, append(r.in.seen.where(absent), m)
	return chain.Join(azure.DeleteOwned(ctx, client, m.EtcdDisk), azure.DeleteAll(ctx, client, model.NetworkInterfaces, func(nic azure.Resource) bool {
		return client.Owns(nic) && slices.ContainsFunc(gone, func(m master) bool { return vm.NICIndex(m.NIC, nic.ID) >= 0 })
	}))
}
