package plan

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap/remote"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/memory"
)

// reportMachines pairs each machine that goes with one of its owner's that comes. reasons are those of whyOutdated.
func (p *Planner) reportMachines(reasons map[string]string) {
	gone, made := p.azure.MachineChanges()
	unpaired := successorsAmong(made)
	for _, old := range gone {
		deletion := p.deletions[old.ID.Key()]
		m := machineOf(overlay.Delete, old)
		if deletion.Why == model.EarlierSpec {
			deletion.Why = cmp.Or(reasons[m.Object], deletion.Why)
		}
		m.Why = deletion.Why
		if next, found := unpaired.take(old, deletion); found {
			m.Action, m.Successor, m.Fields = overlay.Replace, next.Name, contrast(old, next)
			m.Why = cmp.Or(m.Why, p.unannounced(old))
		}
		if window, ok := p.windows[clusterOf(old)]; ok && deletion.Cause == model.Outdated {
			p.note(window)
		}
		p.plan.Machines = append(p.plan.Machines, m)
	}
	for i, m := range made {
		if !unpaired.taken[i] {
			p.plan.Machines = append(p.plan.Machines, machineOf(overlay.Create, m))
		}
	}
	slices.SortStableFunc(p.plan.Machines, func(a, b Machine) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(b.Action, a.Action), cmp.Compare(a.Name, b.Name))
	})
}

// unannounced says why a machine is replaced that no reconcile of the plan has chosen.
func (p *Planner) unannounced(m overlay.Machine) string {
	if m.Owner.Kind == model.KindAzureMachine && slices.Contains(p.plan.Outages, Outage{clusterName(clusterOf(m)), "while " + moving}) {
		return moving
	}
	return "it is being deleted already"
}

const moving = "etcd's data moves to new masters"

func clusterName(key client.ObjectKey) string {
	return objectName(model.KindCluster, key.Namespace, key.Name)
}

func machineOf(action overlay.Action, m overlay.Machine) Machine {
	return Machine{Action: action, Name: m.Name, ID: m.ID, Object: ownerName(m.Owner), Size: m.Size}
}

func clusterOf(m overlay.Machine) client.ObjectKey {
	return client.ObjectKey{Namespace: m.Owner.Namespace, Name: m.Cluster}
}

// contrast returns what is known to differ between a machine and its successor.
func contrast(old, next overlay.Machine) []overlay.Field {
	return slices.DeleteFunc([]overlay.Field{
		{Path: "version", Old: old.Version, New: next.Version},
		{Path: "vmSize", Old: old.Size, New: next.Size},
		{Path: "image", Old: old.Image, New: next.Image},
		{Path: "osDisk.diskSizeGB", Old: strconv.Itoa(old.OSDiskGB), New: strconv.Itoa(next.OSDiskGB)},
	}, func(f overlay.Field) bool {
		return azure.Same("name", f.Old, f.New) || slices.ContainsFunc([]string{f.Old, f.New}, func(v string) bool { return v == "" || v == "0" })
	})
}

// watchAPI notes an outage if a reconcile of the masters has left etcd without a quorum. obj is nil once it is gone.
func (p *Planner) watchAPI(key memory.Key, obj client.Object, moves []overlay.Move) {
	if key.Kind != model.KindAzureMachine {
		return
	}
	masters := p.azure.Machines(overlay.Object{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
	running := slices.DeleteFunc(slices.Clone(masters), func(m overlay.Machine) bool { return m.Off })
	for _, move := range moves {
		switch {
		case move.Created:
		case p.deletions[move.ID.Key()].LeavesEtcd && obj != nil && obj.GetDeletionTimestamp() == nil:
			p.masters[key.ObjectKey]--
		default:
			masters = append(masters, move.Machine)
		}
	}
	members := max(p.masters[key.ObjectKey], len(masters))
	if p.masters[key.ObjectKey] = members; len(masters) == 0 || len(running) > members/2 {
		return
	}

	outage := Outage{Object: clusterName(clusterOf(masters[0])), When: whenDown(obj, masters, members)}
	if outage.When != "" && !slices.ContainsFunc(p.plan.Outages, func(o Outage) bool { return o.Object == outage.Object }) {
		p.plan.Outages = append(p.plan.Outages, outage)
	}
}

// whenDown describes the outage of masters without a quorum. It is "" for a cluster that is starting, which had no API before.
func whenDown(obj client.Object, masters []overlay.Machine, members int) string {
	if obj == nil || obj.GetDeletionTimestamp() != nil {
		return "for good, and etcd's data is deleted"
	}
	switch phase := model.HibernationPhaseOf(obj); {
	case phase == model.StartingMasters || phase == model.WaitingForAPI:
		return ""
	case phase.MastersOff():
		return "until the cluster is started again"
	case slices.ContainsFunc(masters, func(m overlay.Machine) bool { return m.Off }):
		return "while " + moving
	case members == 1:
		return "while its only master is replaced"
	}
	return "while too few of its masters run"
}

// script answers every run command as a healthy cluster would, which has lost no write.
func (p *Planner) script(on overlay.Machine, peers []overlay.Machine) string {
	report := remote.Report{Revision: math.MaxInt64, RestoredRevision: math.MaxInt64}
	var masters infrav1.AzureMachine
	// The reconcile that runs the script has read the object, so this does not leave memory.
	if on.Owner.Kind == model.KindAzureMachine && p.memory.Get(context.Background(), client.ObjectKey{Namespace: on.Owner.Namespace, Name: on.Owner.Name}, &masters) == nil {
		report.ClusterID = masters.Annotations[model.ClusterUIDAnnotation]
	}
	for _, m := range peers {
		if !m.Off {
			report.Members = append(report.Members, remote.Member{Name: m.Name, Healthy: true})
			report.Nodes = append(report.Nodes, remote.Node{Name: m.Name, Version: m.Version, SystemUUID: m.VMID, Ready: true})
		}
	}
	return report.Output()
}

// host returns the endpoint that a cluster has had. An address that is made again gets the same name.
func (p *Planner) host(owner azure.Owner) string {
	key := p.memory.KeyOf(&infrav1.AzureCluster{})
	key.Namespace, key.Name = owner.Namespace, owner.Name
	if live, ok := p.memory.Original(key).(*infrav1.AzureCluster); ok && live.Status.Ready {
		return live.Spec.ControlPlaneEndpoint.Host
	}
	return ""
}
