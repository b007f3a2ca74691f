package scope

import (
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// NodeGroup is the scope of an AzureMachinePool or a MachineDeployment. Its reconcile begins once the infrastructure is ready.
type NodeGroup struct {
	Base

	// Owner is the object that users scale: the MachinePool, or the MachineDeployment itself. On deletion it may be nil.
	Owner   client.Object
	Cluster model.Cluster
	Spec    model.NodeGroup
	// BootstrapData is the content of the spec's BootstrapSecret, if there is any.
	BootstrapData []byte
	// Kubeadm is the spec of the KubeadmConfig or its template, if there is one. CloudSecret then names the Secret with azure.json.
	Kubeadm     model.Kubeadm
	CloudSecret string
	// ClusterOwnedIDs are the AzureCluster's. The group's subnet is among them if it was listed before the group existed.
	ClusterOwnedIDs []model.ID

	// Hibernation is how far the cluster is stopped. It is known once the masters have been read.
	Hibernation chain.Value[model.HibernationPhase]
	// MastersVersion is known once the masters have served.
	MastersVersion chain.Value[model.Version]
	// Subnet is the spec's, with all its ranges allocated.
	Subnet chain.Value[model.Subnet]
	// Attachment is known once the subnet exists.
	Attachment chain.Value[model.Attachment]
	// JoinToken is a bootstrap token, "id.secret", that the workload cluster accepts.
	JoinToken chain.Value[string]
	// Asked is the machine that the manifests ask for, if Spec has an older version because the masters do not run that one yet.
	Asked chain.Value[model.Machine]
	// VMSpec is known if a VM can be made from the spec now.
	VMSpec chain.Value[vm.Spec]

	// Uniform is set once the group turns out to have no VMO, and to need none.
	Uniform bool
	VMs     chain.Value[VMs]
	// MachineOwner returns the controller of the Machines that were made from the spec with a hash.
	MachineOwner chain.Value[func(ctx context.Context, hash string) (MachineOwner, error)]
	// Workers is known once each VM has its Machine.
	Workers chain.Value[Workers]
	// Status is known once the rollout has seen them.
	Status chain.Value[GroupStatus]

	// Stall is the first that a resource has met and the reconcile has gone on past.
	Stall error
}

// WorkersOff reports whether the group is to have no machines, since its cluster is stopped.
func (p *NodeGroup) WorkersOff() bool {
	phase, _ := p.Hibernation.Lookup()
	return phase.WorkersOff()
}

// APIOff reports whether the cluster's API is not to be asked, since the cluster is stopped.
func (p *NodeGroup) APIOff() bool {
	phase, _ := p.Hibernation.Lookup()
	return phase.APIOff()
}

// MachineOwner is the controller of a Machine, with the labels by which Cluster API names it.
type MachineOwner struct {
	Ref    metav1.OwnerReference
	Labels map[string]string
}

// VMs are a group's VMs in either orchestration mode.
type VMs interface {
	// Observed returns what the reconcile has read of them.
	Observed() Observed
	// Add asks for n VMs more than were observed. Asking again adds no more.
	Add(ctx context.Context, n int) error
	// Delete asks for the deletion of VMs that were observed.
	Delete(ctx context.Context, ids []model.ID) error
}

// Observed is a group's machines at one moment.
type Observed struct {
	Workers []Worker
	// Set is the scale set in which the machines belong.
	Set model.ID
	// Current says that a machine added now would be as specified.
	Current bool
	// Principals are the system-assigned identities: that of each VM, or the one of a Uniform set.
	Principals []string
}

// Workers is a group's VMs with their Machines and nodes.
type Workers struct {
	Observed

	// Lingering counts the machines whose VMs are gone, and whose nodes are not yet.
	Lingering int
	// Unreachable says why the cluster's API gave no nodes.
	Unreachable error
}

// GroupStatus is what the status of a group's objects is made from.
type GroupStatus struct {
	Workers []Worker
	// Replicas is how many there should be. For an autoscaled set it is not the spec's.
	Replicas int
}

// Count counts the workers that selected accepts, or all if that is nil.
func (s GroupStatus) Count(selected func(Worker) bool) (c Counts) {
	for _, w := range s.Workers {
		if selected == nil || selected(w) {
			c.Add(w.Node.Ready, w.UpToDate)
		}
	}
	return c
}

// Worker is a group's machine.
type Worker struct {
	Machine

	// VMID tells it from an earlier machine with the same ID and name.
	VMID string
	// Hash is that of the spec from which it was made.
	Hash       string
	Set        model.ID
	Zone, Size string
	Created    time.Time
	// Power is its power state, and Failure Azure's code for why it failed. Either may be empty.
	Power, Failure string

	// Object is its Machine, from which the rest comes.
	Object *clusterv1.Machine
	Record state.Machine
	Health model.Health
	// DeletionRequested says that someone has deleted the Machine. DeleteFirst says that it
	// is to go first in a scale-in, and SkipRepair that it is never to be repaired.
	DeletionRequested, DeleteFirst, SkipRepair bool
}

// Deleting reports whether Azure is deleting the VM.
func (w Worker) Deleting() bool { return strings.EqualFold(w.State, "Deleting") }

// Staying reports whether no deletion of the VM has begun.
func (w Worker) Staying() bool { return !w.Deleting() && w.Record.Deletion.Cause == "" }

// SaveGroup changes the group's part of the record.
func (d *Deps) SaveGroup(ctx context.Context, p *NodeGroup, change func(*state.NodeGroup)) error {
	return d.Save(ctx, p, func(r *state.Record) { change(&r.NodeGroup) })
}
