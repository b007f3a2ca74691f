package plan

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan/store"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// workloads stands in for the workload clusters. Of the real ones it reads the
// Nodes, once: nothing else in them decides what happens in Azure.
type workloads struct {
	planner  *Planner
	live     workload.Clusters
	clusters map[client.ObjectKey]*workloadCluster
}

// Client implements workload.Clusters.
func (w *workloads) Client(_ context.Context, key client.ObjectKey) (client.Client, error) {
	if w.clusters[key] == nil {
		objects := store.New(scheme.Scheme, nil)
		if err := objects.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: uuid.NewUUID()}}); err != nil {
			return nil, err
		}
		w.clusters[key] = &workloadCluster{Client: objects, workloads: w, key: key}
	}
	return w.clusters[key], nil
}

// Clientset implements workload.Clusters. It serves drains alone, which end at once when they find no node.
func (*workloads) Clientset(context.Context, client.ObjectKey) (kubernetes.Interface, error) {
	clientset, err := kubernetes.NewForConfig(&rest.Config{Transport: nothingThere{}, QPS: -1})
	return clientset, microerror.Mask(err)
}

type nothingThere struct{}

func (nothingThere) RoundTrip(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: req}, nil
}

// workloadCluster is a cluster whose machines are Ready as soon as they boot.
type workloadCluster struct {
	client.Client
	workloads *workloads
	key       client.ObjectKey

	// nodes are the real cluster's, less those that were deleted. They are nil until they are read.
	nodes map[string]corev1.Node
	// unreachable is why they could not be.
	unreachable error
}

// List implements client.Reader.
func (c *workloadCluster) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	nodeList, ok := list.(*corev1.NodeList)
	if !ok {
		return c.Client.List(ctx, list, options...)
	}
	p := c.workloads.planner
	machines := p.azure.Machines(overlay.Object{Kind: model.KindCluster, Namespace: c.key.Namespace, Name: c.key.Name})
	machines = slices.DeleteFunc(machines, func(m overlay.Machine) bool { return m.Off })
	if c.nodes == nil && slices.ContainsFunc(machines, func(m overlay.Machine) bool { return !m.Booted }) {
		c.unreachable = c.read(ctx)
	}
	if c.unreachable != nil {
		if p.awaitsOnlyMaster(machines) {
			return c.unreachable
		}
		p.note(Remark{
			Object: clusterName(c.key), Reason: reason.Unreachable,
			Message: "its nodes cannot be read, so the plan takes all for Ready: " + c.unreachable.Error(),
		})
	}
	nodes := map[string]corev1.Node{}
	maps.Copy(nodes, c.nodes)
	for _, m := range machines {
		if m.Booted || c.unreachable != nil {
			nodes[m.Name] = readyNode(m)
		}
	}
	nodeList.Items = slices.Collect(maps.Values(nodes))
	return nil
}

// awaitsOnlyMaster reports whether the only master of a cluster that has served has a VM that never became
// a node. The API is then down for the daemon too, which decides whether an upgrade can be taken back.
func (p *Planner) awaitsOnlyMaster(machines []overlay.Machine) bool {
	masters := slices.DeleteFunc(slices.Clone(machines), func(m overlay.Machine) bool { return m.Owner.Kind != model.KindAzureMachine })
	if len(masters) != 1 || masters[0].Booted {
		return false
	}
	ctx, m := context.Background(), masters[0]
	var owner infrav1.AzureMachine
	var object clusterv1.Machine
	// The masters' reconcile reads both objects anyway.
	return p.memory.Get(ctx, client.ObjectKey{Namespace: m.Owner.Namespace, Name: m.Owner.Name}, &owner) == nil &&
		p.memory.Get(ctx, client.ObjectKey{Namespace: m.Owner.Namespace, Name: m.Name}, &object) == nil &&
		owner.Annotations[model.ClusterUIDAnnotation] != "" && object.Status.NodeRef.Name == ""
}

func (c *workloadCluster) read(ctx context.Context) error {
	c.nodes = map[string]corev1.Node{}
	live, err := c.workloads.live.Client(ctx, c.key)
	if err != nil {
		return err
	}
	var list corev1.NodeList
	if err := live.List(ctx, &list); err != nil {
		return microerror.Mask(err)
	}
	for _, node := range list.Items {
		c.nodes[node.Name] = node
	}
	return nil
}

// Patch implements client.Writer. A Node's labels and taints decide nothing in Azure, so they are not kept.
func (c *workloadCluster) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	if _, ok := obj.(*corev1.Node); ok {
		return nil
	}
	return c.Client.Patch(ctx, obj, patch, options...)
}

// Delete implements client.Writer.
func (c *workloadCluster) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	if _, ok := obj.(*corev1.Node); ok {
		delete(c.nodes, obj.GetName())
		return nil
	}
	return c.Client.Delete(ctx, obj, options...)
}

func readyNode(m overlay.Machine) corev1.Node {
	node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Name}, Status: corev1.NodeStatus{
		NodeInfo:   corev1.NodeSystemInfo{SystemUUID: m.VMID, KubeletVersion: m.Version},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
	if m.Owner.Kind == model.KindAzureMachine {
		node.Labels = map[string]string{"node-role.kubernetes.io/control-plane": ""}
	}
	return node
}
