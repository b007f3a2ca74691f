package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	capzexp "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const (
	kindCluster          = "Cluster"
	kindAzureCluster     = "AzureCluster"
	kindControlPlane     = "KubeadmControlPlane"
	kindAzureMachine     = "AzureMachine"
	kindMachinePool      = "MachinePool"
	kindAzureMachinePool = "AzureMachinePool"
	kindDeployment       = "MachineDeployment"
)

// objects is everything that the tree is made from.
type objects struct {
	clusters      capi.ClusterList
	azureClusters capz.AzureClusterList
	controlPlanes controlplanev1.KubeadmControlPlaneList
	masters       capz.AzureMachineList
	pools         capi.MachinePoolList
	azurePools    capzexp.AzureMachinePoolList
	deployments   capi.MachineDeploymentList
	machines      capi.MachineList
	resourceSets  addonsv1.ClusterResourceSetList
	databases
}

func (o *objects) lists() []client.ObjectList {
	return []client.ObjectList{
		&o.clusters, &o.azureClusters, &o.controlPlanes, &o.masters, &o.pools, &o.azurePools, &o.deployments, &o.machines, &o.resourceSets,
		&o.groups, &o.servers, &o.schemas, &o.rules,
	}
}

type key struct{ kind, namespace, name string }

func (n Node) key() key { return key{n.Kind, cmp.Or(n.Namespace, n.policy), n.Name} }

// part is an object below a Cluster. Until a parent takes it, cluster names the Cluster that it
// claims or seems to belong to.
type part struct {
	Node
	cluster string
}

// forest is a tree under construction.
type forest struct {
	clusters map[key]*Node
	parts    map[key]part
	machines machineCounts
}

// build follows references rather than owners, so that objects show before the operator adopts them.
func (o *objects) build(only string) []Node {
	machines := countMachines(o.machines.Items)
	f := forest{clusters: map[key]*Node{}, parts: o.parts(machines), machines: machines}
	for i := range o.pools.Items {
		f.addPool(&o.pools.Items[i])
	}
	for i := range o.clusters.Items {
		f.addCluster(&o.clusters.Items[i])
	}
	f.adoptLoose()

	roots := []Node{}
	for _, cluster := range f.clusters {
		if cluster != nil && (only == "" || cluster.Name == only) {
			slices.SortFunc(cluster.Children, compare)
			roots = append(roots, *cluster)
		}
	}
	slices.SortFunc(roots, compare)
	roots = append(roots, describeSets(o.resourceSets.Items, o.clusters.Items, only)...)
	return append(roots, o.databases.build(only)...)
}

func (o *objects) parts(machines machineCounts) map[key]part {
	parts := map[key]part{}
	add := func(node Node, object metav1.Object, progress, likelyCluster string) {
		node.Progress = join(progress, machines.describe(node.key()))
		parts[node.key()] = part{node, cmp.Or(object.GetLabels()[capi.ClusterNameLabel], likelyCluster)}
	}
	for _, c := range o.azureClusters.Items {
		node := describe(kindAzureCluster, &c, standard(c.Status.Conditions))
		node.Location = c.Spec.Location
		add(node, &c, join(append([]string{c.Spec.Location}, c.Spec.NetworkSpec.Vnet.CIDRBlocks...)...), c.Name)
	}
	for _, c := range o.controlPlanes.Items {
		add(describe(kindControlPlane, &c, c.Status.Conditions), &c,
			join(count("masters", c.Status.ReadyReplicas, ptr.To(ptr.Deref(c.Spec.Replicas, 1))), c.Status.Version), "")
	}
	for _, m := range o.masters.Items {
		if cluster, ok := strings.CutSuffix(m.Name, model.MastersSuffix); ok {
			add(describeMasters(&m), &m, m.Annotations[model.StageAnnotation], cluster)
		}
	}
	for _, p := range o.azurePools.Items {
		add(describe(kindAzureMachinePool, &p, standard(p.Status.Conditions)), &p, "", "")
	}
	for _, d := range o.deployments.Items {
		if d.Spec.Template.Spec.InfrastructureRef.Kind == model.KindMachineTemplate {
			add(describe(kindDeployment, &d, d.Status.Conditions), &d,
				count("nodes", d.Status.ReadyReplicas, ptr.To(ptr.Deref(d.Spec.Replicas, 1))), d.Spec.ClusterName)
		}
	}
	return parts
}

// describeMasters shows a failing add-on, a withdrawn image and an expiring CA, which do not keep them from being Ready.
func describeMasters(masters *capz.AzureMachine) Node {
	conditions := standard(masters.Status.Conditions)
	node := describe(kindAzureMachine, masters, conditions)
	node.Version = masters.Annotations[model.RunningVersionAnnotation]
	if node.State == Ready && model.HibernationPhaseOf(masters) == model.Hibernated {
		node.State = Hibernated
	}
	node.warn(conditions, scope.ConditionAddOnsHealthy, "the add-on ")
	node.warn(conditions, scope.ConditionImageAvailable, "warning: ")
	node.warn(conditions, scope.ConditionAuthoritiesValid, "warning: ")
	return node
}

// warn adds the message of a condition that is false.
func (n *Node) warn(conditions []metav1.Condition, conditionType, subject string) {
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == metav1.ConditionFalse && c.Reason != n.Reason {
		n.Reason = cmp.Or(n.Reason, c.Reason)
		n.Message = strings.TrimPrefix(n.Message+"; "+subject+c.Message, "; ")
	}
}

func (f forest) addPool(pool *capi.MachinePool) {
	infrastructure := pool.Spec.Template.Spec.InfrastructureRef
	if infrastructure.Kind != kindAzureMachinePool {
		return
	}
	node := describe(kindMachinePool, pool, pool.Status.Conditions)
	node.Progress = count("nodes", pool.Status.ReadyReplicas, ptr.To(ptr.Deref(pool.Spec.Replicas, 1)))
	node.Children = []Node{f.take(pool, kindAzureMachinePool, infrastructure.Name)}
	f.parts[node.key()] = part{node, pool.Spec.ClusterName}
}

func (f forest) addCluster(cluster *capi.Cluster) {
	node := describe(kindCluster, cluster, cluster.Status.Conditions)
	infrastructure := cluster.Spec.InfrastructureRef
	if model.AwaitsClass(cluster) {
		f.clusters[node.key()] = &node
		return
	} else if infrastructure.Kind != kindAzureCluster {
		f.clusters[node.key()] = nil // Another provider's, and so are its parts.
		return
	}
	masters := ptr.Deref(cluster.Status.ControlPlane, capi.ClusterControlPlaneStatus{})
	workers := ptr.Deref(cluster.Status.Workers, capi.WorkersStatus{})
	node.Progress = join(count("masters", masters.ReadyReplicas, masters.DesiredReplicas), count("workers", workers.ReadyReplicas, workers.DesiredReplicas))
	node.Progress = cmp.Or(node.Progress, cluster.Status.Phase)
	node.warn(cluster.Status.Conditions, scope.ConditionBackedUp, "warning: ")
	network, machines := f.take(cluster, kindAzureCluster, infrastructure.Name), f.take(cluster, kindAzureMachine, cluster.Name+model.MastersSuffix)
	node.Location, node.Version, node.Machines = network.Location, machines.Version, f.machines.describe(node.key())
	node.Children = []Node{network, f.underControlPlane(cluster, machines)}
	f.clusters[node.key()] = &node
}

// underControlPlane puts the AzureMachine under the KubeadmControlPlane that makes it, if there is one.
func (f forest) underControlPlane(cluster *capi.Cluster, masters Node) Node {
	ref := cluster.Spec.ControlPlaneRef
	if ref.Kind != kindControlPlane {
		return masters
	}
	controlPlane := f.take(cluster, kindControlPlane, ref.Name)
	if masters.State != Missing {
		controlPlane.Children = []Node{masters}
	}
	return controlPlane
}

// take returns the child that parent refers to, or a node that says it is not there.
func (f forest) take(parent metav1.Object, kind, name string) Node {
	k := key{kind, parent.GetNamespace(), name}
	child, ok := f.parts[k]
	switch {
	case ok:
		child.cluster = ""
		f.parts[k] = child
		return child.Node
	case parent.GetDeletionTimestamp() != nil:
		return absent(k, Gone)
	}
	return absent(k, Missing)
}

// adoptLoose puts each part that no parent took under its cluster, which shows as missing if it is.
func (f forest) adoptLoose() {
	for _, p := range f.parts {
		if p.cluster == "" {
			continue
		}
		k := key{kindCluster, p.Namespace, p.cluster}
		if _, known := f.clusters[k]; !known {
			f.clusters[k] = new(absent(k, Missing))
		}
		if cluster := f.clusters[k]; cluster != nil {
			cluster.Children = append(cluster.Children, p.Node)
		}
	}
}

func absent(k key, state State) Node {
	node := Node{Kind: k.kind, Namespace: k.namespace, Name: k.name, State: state}
	if state == Missing {
		node.Message = "its manifest to be applied"
	}
	return node
}

// kindOrder is the order in which a cluster's parts come to life.
var kindOrder = []string{kindAzureCluster, kindControlPlane, kindAzureMachine, kindDeployment, kindMachinePool, kindAzureMachinePool, model.KindResourceSet, kindGroup, kindServer, kindDatabase, kindRule}

func compare(a, b Node) int {
	return cmp.Or(
		cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind)),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}

func count(what string, ready, desired *int32) string {
	if desired == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d %s", ptr.Deref(ready, 0), *desired, what)
}

func join(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), ", ")
}
