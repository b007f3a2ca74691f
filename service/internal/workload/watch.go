package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/drift"
)

// The keys of a cluster's things begin with their kind.
const (
	nodesKey      = "nodes/"
	daemonSetsKey = "daemonsets/"
	tokensKey     = "tokens/"
)

// API is one cluster as a drift.Source.
type API struct {
	Clusters Clusters
	Cluster  types.NamespacedName
}

// Nodes is ListNodes for a reconcile that cares for the nodes whose names have the prefix.
func (a API) Nodes(ctx context.Context, reads *drift.ReadSet, prefix string) (Nodes, error) {
	nodes, err := ListNodes(ctx, a.Clusters, a.Cluster)
	prefix = nodesKey + strings.ToLower(prefix)
	fingerprint := nodes.view(prefix).Fingerprint(a, prefix)
	if err != nil {
		fingerprint.Digest = drift.Unreadable
	}
	reads.Await(fingerprint)
	return nodes, err
}

// TrackDaemonSet adds a DaemonSet of kube-system to a read set.
func (a API) TrackDaemonSet(reads *drift.ReadSet, obj *appsv1.DaemonSet) {
	a.track(reads, itemOf(daemonSetsKey, obj))
}

// TrackToken adds the Secret of a bootstrap token to a read set.
func (a API) TrackToken(reads *drift.ReadSet, obj *corev1.Secret) {
	a.track(reads, itemOf(tokensKey, obj))
}

func (a API) track(reads *drift.ReadSet, item drift.Item) {
	reads.Add(func() drift.Fingerprint { return drift.View{item}.Fingerprint(a, item.Key) })
}

func itemOf(kind string, obj metav1.Object) drift.Item {
	return drift.NewItem(kind+obj.GetName()+"/", []byte(obj.GetResourceVersion()))
}

// view holds the nodes whose keys have the prefix.
func (n Nodes) view(prefix string) (view drift.View) {
	var text bytes.Buffer
	for name, node := range n {
		if key := nodesKey + name; strings.HasPrefix(key, prefix) {
			text.Reset()
			_ = json.NewEncoder(&text).Encode(node) //nolint:errchkjson // Plain values always encode.
			view = append(view, drift.NewItem(key, text.Bytes()))
		}
	}
	return view
}

// Poll implements drift.Source.
func (a API) Poll(ctx context.Context, prefix string) (drift.View, error) {
	nodes, err := ListNodes(ctx, a.Clusters, a.Cluster)
	if err != nil || strings.HasPrefix(prefix, nodesKey) {
		return nodes.view(prefix), err
	}
	daemonSets, err := a.versions(ctx, daemonSetsKey, appsv1.SchemeGroupVersion.WithKind("DaemonSetList"))
	if err != nil {
		return nil, err
	}
	tokens, err := a.versions(ctx, tokensKey, corev1.SchemeGroupVersion.WithKind("SecretList"),
		client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)})
	return slices.Concat(nodes.view(prefix), daemonSets, tokens), err
}

// versions lists objects of kube-system without their content.
func (a API) versions(ctx context.Context, key string, kind schema.GroupVersionKind, options ...client.ListOption) (view drift.View, err error) {
	c, err := a.Clusters.Client(ctx, a.Cluster)
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	err = c.List(ctx, &list, append(options, client.InNamespace(metav1.NamespaceSystem))...)
	for i := range list.Items {
		view = append(view, itemOf(key, &list.Items[i]))
	}
	return view, Explain(err)
}
