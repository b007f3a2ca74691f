package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/lookout"
)

// The keys of a cluster's things begin with their kind.
const (
	nodesKey      = "nodes/"
	daemonSetsKey = "daemonsets/"
	tokensKey     = "tokens/"
)

// API is one cluster as a lookout.Source.
type API struct {
	Clusters Clusters
	Cluster  types.NamespacedName
}

// Nodes is ListNodes for a pass that cares for the nodes whose names have the prefix.
func (a API) Nodes(ctx context.Context, trail *lookout.Trail, prefix string) (Nodes, error) {
	nodes, err := ListNodes(ctx, a.Clusters, a.Cluster)
	mark := nodes.view().Mark(a, nodesKey+strings.ToLower(prefix))
	if err != nil {
		mark.Digest = lookout.Unreadable
	}
	trail.Await(mark)
	return nodes, err
}

// NoteDaemonSet adds a DaemonSet of kube-system to a trail.
func (a API) NoteDaemonSet(trail *lookout.Trail, obj *appsv1.DaemonSet) {
	a.note(trail, thingOf(daemonSetsKey, obj))
}

// NoteToken adds the Secret of a bootstrap token to a trail.
func (a API) NoteToken(trail *lookout.Trail, obj *corev1.Secret) {
	a.note(trail, thingOf(tokensKey, obj))
}

func (a API) note(trail *lookout.Trail, thing lookout.Thing) {
	trail.Note(func() lookout.Mark { return lookout.View{thing}.Mark(a, thing.Key) })
}

func thingOf(kind string, obj metav1.Object) lookout.Thing {
	return lookout.NewThing(kind+obj.GetName()+"/", []byte(obj.GetResourceVersion()))
}

func (n Nodes) view() (view lookout.View) {
	for name, node := range n {
		view = append(view, lookout.NewThing(nodesKey+name, fmt.Append(nil, node)))
	}
	return view
}

// Look implements lookout.Source.
func (a API) Look(ctx context.Context, prefix string) (lookout.View, error) {
	nodes, err := ListNodes(ctx, a.Clusters, a.Cluster)
	if err != nil || strings.HasPrefix(prefix, nodesKey) {
		return nodes.view(), err
	}
	daemonSets, err := a.versions(ctx, daemonSetsKey, appsv1.SchemeGroupVersion.WithKind("DaemonSetList"))
	if err != nil {
		return nil, err
	}
	tokens, err := a.versions(ctx, tokensKey, corev1.SchemeGroupVersion.WithKind("SecretList"),
		client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)})
	return slices.Concat(nodes.view(), daemonSets, tokens), err
}

// versions lists objects of kube-system without their content.
func (a API) versions(ctx context.Context, key string, kind schema.GroupVersionKind, options ...client.ListOption) (view lookout.View, err error) {
	c, err := a.Clusters.Client(ctx, a.Cluster)
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	err = c.List(ctx, &list, append(options, client.InNamespace(metav1.NamespaceSystem))...)
	for i := range list.Items {
		view = append(view, thingOf(key, &list.Items[i]))
	}
	return view, Explain(err)
}
