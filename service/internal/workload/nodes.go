package workload

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Node is what the operator needs to know of a Node.
type Node struct {
	Name    string
	UID     types.UID
	Version string
	// SystemUUID is the ID of the VM that last reported as this node.
	SystemUUID string
	ProviderID string
	Cordoned   bool
	// PodRanges are the node's podCIDRs, joined by commas.
	PodRanges string
	// DeleteFirst says that a user wants this node to be the first to go.
	DeleteFirst bool
	// Unreachable says that the kubelet has stopped reporting.
	Unreachable bool
	// ControlPlane is set by kubeadm once a master has joined etcd.
	ControlPlane bool
	// Ready also means that the cloud provider has initialised the node.
	Ready bool
	// Problem says why the node is not Ready.
	Problem string

	Conditions []Condition
	Addresses  []corev1.NodeAddress
	Info       corev1.NodeSystemInfo
	Metadata   Metadata
}

// Condition is a Node's, without the heartbeat.
type Condition struct {
	Type   corev1.NodeConditionType
	Status corev1.ConditionStatus
	Since  time.Time
}

// Nodes are a cluster's nodes, by name.
type Nodes map[string]Node

// Of returns the node of the machine with that computer name.
func (n Nodes) Of(computerName string) (Node, bool) {
	node, ok := n[strings.ToLower(computerName)]
	return node, ok
}

// A Node is some 20 kB, so only a page of them is whole at a time. The pages hold three times
// what Kubernetes supports, and end a list that a tenant's server would never end.
const nodesPerPage, maxNodePages = 250, 60

// ListNodes reads a cluster's nodes. Its error is Explained.
func ListNodes(ctx context.Context, clusters Clusters, cluster types.NamespacedName) (Nodes, error) {
	c, err := clusters.Client(ctx, cluster)
	if err != nil {
		return nil, err
	}
	nodes, next := Nodes{}, ""
	for range maxNodePages {
		var page corev1.NodeList
		if err := c.List(ctx, &page, client.Limit(nodesPerPage), client.Continue(next)); err != nil {
			return nil, Explain(err)
		}
		for i := range page.Items {
			nodes[page.Items[i].Name] = summaryOf(&page.Items[i])
		}
		if next = page.Continue; next == "" {
			return nodes, nil
		}
	}
	return nil, chain.Stalled(reason.TooManyNodes, "the cluster's API lists more than %d nodes: delete the Nodes that have no machine", maxNodePages*nodesPerPage)
}

func summaryOf(node *corev1.Node) Node {
	problem := problemOf(node)
	_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
	_, marked := node.Annotations[clusterv1.DeleteMachineAnnotation]
	var conditions []Condition
	for _, c := range node.Status.Conditions {
		conditions = append(conditions, Condition{c.Type, c.Status, c.LastTransitionTime.UTC()})
	}
	info := node.Status.NodeInfo
	return Node{
		Conditions: conditions, Addresses: node.Status.Addresses, Metadata: metadataOf(node),
		Info: corev1.NodeSystemInfo{
			Architecture: info.Architecture, OperatingSystem: info.OperatingSystem, OSImage: info.OSImage, KernelVersion: info.KernelVersion,
			ContainerRuntimeVersion: info.ContainerRuntimeVersion, KubeletVersion: info.KubeletVersion, SystemUUID: info.SystemUUID,
		},
		Name: node.Name, UID: node.UID, ProviderID: node.Spec.ProviderID, Version: node.Status.NodeInfo.KubeletVersion,
		SystemUUID: node.Status.NodeInfo.SystemUUID, Cordoned: node.Spec.Unschedulable, Unreachable: problem == notReporting,
		ControlPlane: controlPlane, Ready: problem == "", Problem: problem, DeleteFirst: marked, PodRanges: strings.Join(node.Spec.PodCIDRs, ","),
	}
}

// DeleteNode deletes this very node, and not a successor of the same name.
func DeleteNode(ctx context.Context, clusters Clusters, cluster types.NamespacedName, node Node) error {
	c, err := clusters.Client(ctx, cluster)
	if err != nil {
		return err
	}
	err = c.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}, client.Preconditions{UID: &node.UID})
	return Explain(client.IgnoreNotFound(err))
}

// A node's problems.
const (
	notReporting  = "does not report"
	lacksProvider = "waits for Azure's cloud provider"
	lacksNetwork  = "waits for a pod network"
	lacksBoth     = lacksProvider + " and a pod network"
)

// LacksAddOn reports whether the node works, and waits for something to be installed in the cluster.
func (n Node) LacksAddOn() bool {
	return n.Problem == lacksProvider || n.Problem == lacksNetwork || n.Problem == lacksBoth
}

func problemOf(node *corev1.Node) string {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	uninitialized := func(t corev1.Taint) bool { return t.Key == "node.cloudprovider.kubernetes.io/uninitialized" }
	if i < 0 || node.Status.Conditions[i].Status == corev1.ConditionUnknown {
		return notReporting
	}
	ready := node.Status.Conditions[i].Status == corev1.ConditionTrue
	noProvider, noNetwork := slices.ContainsFunc(node.Spec.Taints, uninitialized), !ready && strings.Contains(node.Status.Conditions[i].Message, "network not ready")
	switch {
	case noProvider && noNetwork:
		return lacksBoth
	case noProvider:
		return lacksProvider
	case noNetwork:
		return lacksNetwork
	case ready:
		return ""
	}
	return "is not Ready"
}

// RunsOn reports whether the node was last reported by the VM with that vmId,
// and not by an earlier one of the same name. Only the ID's second half is
// compared: generation 1 VMs show the first in another byte order.
func (n Node) RunsOn(vmID string) bool {
	const half = len("0000-000000000000")
	return len(vmID) > half && strings.HasSuffix(strings.ToLower(n.SystemUUID), strings.ToLower(vmID[len(vmID)-half:]))
}
