package tree

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// Scope selects clusters. A field that is zero selects all.
type Scope struct {
	Namespace, Cluster string
	Selector           labels.Selector
}

// View is how the clusters in a Scope are shown.
type View struct {
	Scope
	// Problems leaves out what is healthy.
	Problems bool
	Wide     bool
}

// Nothing says that the scope holds no cluster.
func (s Scope) Nothing() string {
	switch {
	case s.Cluster != "":
		return fmt.Sprintf("no Azure cluster %q in %s", s.Cluster, s.where())
	case s.Selector != nil:
		return fmt.Sprintf("no Azure clusters with the labels %s in %s", s.Selector, s.where())
	}
	return "no Azure clusters in " + s.where()
}

func (s Scope) where() string {
	if s.Namespace == "" {
		return "any namespace"
	}
	return "namespace " + s.Namespace
}

// selected returns the nodes that the selector matches, with all below them. A cluster goes by the
// labels of its Cluster alone. A database's group and server stay if anything below them does.
func (s Scope) selected(nodes []Node) []Node {
	if s.Selector == nil {
		return nodes
	}
	kept := []Node{}
	for _, node := range nodes {
		if s.Selector.Matches(node.labels) {
			kept = append(kept, node)
		} else if node.Kind != kindCluster {
			if node.Children = s.selected(node.Children); len(node.Children) > 0 {
				kept = append(kept, node)
			}
		}
	}
	return kept
}

// hides takes a rollout that goes on for no problem.
func (v View) hides(root Node) bool {
	return v.Problems && (root.healthy() || (root.Kind == kindPolicy && root.State == Reconciling))
}

// collapses reports whether the root's own line says all that there is to say.
func (v View) collapses(root Node) bool {
	return (root.Kind == kindPolicy || (root.Kind == kindCluster && v.Cluster == "")) && root.healthy()
}
