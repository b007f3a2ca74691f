package scope

import (
	"context"
	"net/netip"
	"strings"
	"time"

	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// NodeGroup is the scope of an AzureMachinePool. It begins once the infrastructure stands.
type NodeGroup struct {
	Base
	AzureMachinePool *expv1.AzureMachinePool
	MachinePool      *clusterv1.MachinePool
	Cluster          model.Cluster
	Spec             model.NodeGroup
	// BootstrapData is the content of the spec's BootstrapSecret, if there is any.
	BootstrapData []byte
	// Kubeadm is the spec of the KubeadmConfig, if there is one.
	Kubeadm model.Kubeadm
	// ClusterOwnedIDs are the AzureCluster's claims. The pool's subnet is among them if
	// it was listed before the pool existed.
	ClusterOwnedIDs []model.ID

	// MastersVersion is known once the masters have served.
	MastersVersion chain.Value[model.Version]
	Range          chain.Value[netip.Prefix]
	// Attachment is known once the subnet exists.
	Attachment chain.Value[model.Attachment]
	// JoinToken is a bootstrap token, "id.secret", that the workload cluster accepts.
	JoinToken chain.Value[string]
	// Uniform is set once the pool turns out to have no VMO, and to need none.
	Uniform bool
	VMs     chain.Value[VMs]
	// Machines are the VMs's, with their nodes.
	Machines chain.Value[[]Machine]
	// Stall is the first that a resource has met and the reconcile has gone on past.
	Stall error
}

// VMs is a pool's machines in either orchestration mode.
type VMs interface {
	// Observed returns what the reconcile has observed.
	Observed() Observed
	// Add asks for n machines more than the Observed holds. Asking again adds no more.
	Add(ctx context.Context, n int) error
	// Delete asks for the deletion of machines of the Observed.
	Delete(ctx context.Context, ids []model.ID) error
}

// Observed is a pool's machines at one moment.
type Observed struct {
	Workers []Worker
	// Set is the scale set in which the machines belong.
	Set model.ID
	// Current says that a machine added now would be as specified.
	Current bool
}

// Worker is a pool's machine.
type Worker struct {
	Machine
	// VMID tells it from an earlier machine with the same ID and name.
	VMID string
	// Hash is that of the model.Machine from which it was made.
	Hash    string
	Set     model.ID
	Zone    string
	Created time.Time
	// Power is its power state, and Failure Azure's code for why it failed. Either may be empty.
	Power, Failure string
}

// Key names the machine in the pool's record.
func (w Worker) Key() string { return WorkerKey(w.VMID) }

// WorkerKey returns the end of a VM's ID, which its node's system UUID shares.
func WorkerKey(uuid string) string { return strings.ToLower(uuid[strings.LastIndexByte(uuid, '-')+1:]) }

// Deleting reports whether Azure is deleting the machine.
func (w Worker) Deleting() bool { return strings.EqualFold(w.State, "Deleting") }

// Record returns a copy of the pool's record. A step that is retried thus starts from what was saved.
func (p *NodeGroup) Record() (model.PoolRecord, error) {
	record, err := model.PoolRecordOf(p.Object)
	if err != nil {
		return record, Invalid(err)
	}
	return record, nil
}

// SavePool writes the pool's record, if it has changed.
func (d *Deps) SavePool(ctx context.Context, p *NodeGroup, record model.PoolRecord) error {
	return d.Edit(ctx, p.Object, func() { model.WriteAnnotation(p.Object, model.PoolAnnotation, record) })
}
