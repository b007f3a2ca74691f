package plan

import (
	"context"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/machine"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/state"
	"github.com/azure-operator/azure-operator/service/internal/vm"
)

// A record that cannot be read is rebuilt as the operator rebuilds a lost one: by reconciling the object's live
// manifests. That is done by a second planner, the baseline, of whose writes nothing else is kept.

// rebuiltKinds are those whose records hold more than their stand-ins do.
var rebuiltKinds = []string{model.KindAzureCluster, model.KindAzureMachine, model.KindAzureMachinePool, model.KindMachineDeployment}

// rebuiltRecord is what the baseline has shown of an object's live manifests.
type rebuiltRecord struct {
	inputs machineInputs
	// set is a Uniform one, and customData the digest of what it gets from the stand-ins.
	set        model.ID
	customData string
}

const notRebuilt = "its record cannot be told from its manifests and from Azure"

// rebuild gives the planner the record of an object at rest, or else says why it cannot.
func (p *Planner) rebuild(ctx context.Context, key memory.Key) (why string, err error) {
	if p.standIns.baseline == nil {
		baseline, operator, err := p.operator.Another(ctx)
		if err != nil {
			return "", err
		}
		p.standIns.baseline, baseline.operator = baseline, operator
	}
	baseline, live := p.standIns.baseline, p.memory.Original(key)
	inputs, known := inputsOf(ctx, baseline.operator.After, live)
	found, outcome, err := baseline.recordAfterReconcile(ctx, key, live)
	switch {
	case err != nil:
		return "", err
	case key.Kind == model.KindAzureCluster && outcome == chain.StateDone:
	// With a stand-in among its inputs the spec has another hash than its machines, so the baseline may have begun a rollout.
	case !known || outcome == chain.StateStalled || len(found.Revisions) != 1:
		return notRebuilt, nil
	default:
		err = p.fitToMachines(ctx, live, found.NodeGroup.Model, &found.Revisions[0])
	}
	rebuilt, group := rebuiltRecord{inputs: inputs}, found.NodeGroup
	if err == nil && group.Model != "" {
		rebuilt.set = placementOf(live).ScaleSet(key.Name)
		rebuilt.customData, err = baseline.customDataDigest(ctx, live, rebuilt.set)
	}
	if err != nil {
		return "", err
	}
	p.standIns.rebuilt[key] = rebuilt
	return "", p.editRecord(ctx, live, func(r *state.Record) {
		r.OwnedIDs, r.Revisions = found.OwnedIDs, found.Revisions
		r.NodeGroup = state.NodeGroup{Size: group.Size, Model: group.Model, Added: group.Added, Attached: group.Attached, VMOs: group.VMOs, Serial: group.Serial}
	})
}

func (p *Planner) recordAfterReconcile(ctx context.Context, key memory.Key, live client.Object) (state.Record, chain.State, error) {
	i := slices.IndexFunc(p.operator.Controllers, func(c Controller) bool { return p.kindOf(c) == key.GroupVersionKind })
	p.outcome = chain.Outcome{}
	if _, err := p.operator.Controllers[i].Reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: key.ObjectKey}); err != nil {
		return state.Record{}, chain.StateFailed, cannotPlan(key, err.Error())
	} else if slices.Contains(failedReads, reason.Reason(p.outcome.Reason)) {
		return state.Record{}, chain.StateFailed, cannotPlan(key, p.outcome.Message)
	}
	stored, err := state.Read(ctx, p.memory, live)
	return stored.Value(), p.outcome.State, err
}

// customDataDigest is "" for a set that the planner has deleted.
func (p *Planner) customDataDigest(ctx context.Context, live client.Object, set model.ID) (string, error) {
	r, err := azure.Get[azure.Resource](ctx, p.azureOf(live), set)
	if err != nil {
		return "", azure.IgnoreNotFound(err)
	}
	return r.Tag(model.TagPrefix + "bootstrap"), nil
}

// fitToMachines makes a spec's revision that of the machines which the operator has found up to date, and of their Uniform set's model.
func (p *Planner) fitToMachines(ctx context.Context, manager client.Object, setHash string, revision *model.Revision) error {
	var machines clusterv1.MachineList
	labels := client.MatchingLabels{machine.KindLabel: model.KindOf(manager), machine.NameLabel: manager.GetName()}
	if err := p.live.List(ctx, &machines, client.InNamespace(manager.GetNamespace()), labels); err != nil {
		return microerror.Mask(err)
	}
	hashes, nic := []string{setHash}, model.ID("")
	for i := range machines.Items {
		m := &machines.Items[i]
		if stored, err := state.MachineOf(m); err == nil && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineUpToDateCondition) {
			hashes, nic = append(hashes, stored.Value().Hash), primaryNIC(manager, m, stored.Value())
		}
	}
	hashes, revision.Hashes = append(hashes, revision.Hashes...), nil
	for _, hash := range hashes {
		if hash != "" && !slices.Contains(revision.Hashes, hash) {
			revision.Hashes = append(revision.Hashes, hash)
		}
	}
	if nic == "" || setHash != "" || revision.Machine.NoAcceleratedNetworking {
		return nil
	}
	// The machines of a release whose default was another keep that. A Uniform set's model has shown it to the baseline.
	live, err := azure.Get[armnetwork.Interface](ctx, p.azureOf(manager), nic)
	if err == nil && live.Properties != nil && !ptr.Deref(live.Properties.EnableAcceleratedNetworking, false) {
		revision.Defaults.AcceleratedNICs = 0
	}
	return azure.IgnoreNotFound(err)
}

func primaryNIC(manager client.Object, m *clusterv1.Machine, record state.Machine) model.ID {
	at := placementOf(manager)
	if record.Master.NIC != "" {
		return at.ID(model.NetworkInterfaces, record.Master.NIC)
	}
	return vm.WorkerNIC(at.ID(model.VirtualMachines, model.ID(m.Spec.ProviderID).Name()))
}

func (p *Planner) editRecord(ctx context.Context, obj client.Object, change func(*state.Record)) error {
	stored, err := state.Read(ctx, p.memory, obj)
	if err != nil {
		return err
	}
	document, err := stored.Edit(change)
	if err != nil {
		return err
	}
	return p.deps.Edit(ctx, stored.Secret, func() { stored.Secret.Data[state.Key] = document.Bytes() })
}

// azureOf returns a client that reads Azure, with the planner's writes, as a live object does.
func (p *Planner) azureOf(obj client.Object) *azure.Client {
	owner := azure.Owner{Installation: p.plan.Installation, Kind: model.KindOf(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
	return p.deps.AzureClient(owner, placementOf(obj), func(context.Context, azure.Write) {})
}

// placementOf is zero for an object that has no record.
func placementOf(obj client.Object) model.Placement {
	placement, _ := model.PlacementOf(obj) // Its controller reports a damaged one.
	return ptr.Deref(placement, model.Placement{})
}
