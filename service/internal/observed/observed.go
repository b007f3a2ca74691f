// Package observed says which manifests an object's status is about. An observedGeneration cannot: Azure's
// kinds have none, an annotation raises no generation, and a pool's spec is spread over several objects.
package observed

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Condition has the generation in its reason, as in Generation7, for health checks that see one object at a time.
// Its message lists the object and its inputs, each as KIND/NAME=REVISION.
const Condition = "Observed"

const (
	generationPrefix = "Generation"
	kindSecret       = "Secret"
	// absent is the revision of an object that does not exist.
	absent = "absent"
	// maxMessage is the API server's limit in Azure's kinds.
	maxMessage = 10240
)

// inputKinds are, for each kind, those from which it reads a part of its spec. Its controller
// must be woken by any new revision of one that it has read, or its status would stay outdated.
var inputKinds = map[string][]string{
	model.KindCluster: {
		model.KindClusterClass, model.KindClusterTemplate, model.KindControlPlaneTemplate, model.KindPoolTemplate, model.KindMachineTemplate, model.KindKubeadmConfigTemplate,
	},
	model.KindAzureCluster:      {model.KindCluster},
	model.KindControlPlane:      {model.KindCluster, model.KindAzureCluster, model.KindMachineTemplate},
	model.KindAzureMachine:      {model.KindCluster, model.KindAzureCluster, model.KindControlPlane, kindSecret},
	model.KindAzureMachinePool:  {model.KindCluster, model.KindAzureCluster, model.KindMachinePool, model.KindKubeadmConfig, kindSecret},
	model.KindMachineDeployment: {model.KindCluster, model.KindAzureCluster, model.KindMachineTemplate, model.KindKubeadmConfigTemplate, kindSecret},
	model.KindResourceSet:       {kindConfigMap, kindSecret},
	"MySQLFirewallRule":         {model.KindCluster, model.KindAzureCluster},
}

// Ref names an object in the namespace of the one whose status lists it.
type Ref struct{ Kind, Name string }

// recording holds the revisions that one reconcile has read.
type recording struct {
	kinds     []string
	revisions map[Ref]string
}

type contextKey struct{}

// Record starts a reconcile of obj. It returns the context in which Note works, and a function that gives the Condition.
func Record[O client.Object](ctx context.Context, obj O) (context.Context, func() metav1.Condition) {
	kind, generation := model.KindOf(obj), obj.GetGeneration()
	r := &recording{kinds: inputKinds[kind], revisions: map[Ref]string{{kind, obj.GetName()}: revision(kind, obj)}}
	return context.WithValue(ctx, contextKey{}, r), func() metav1.Condition { return r.condition(generation) }
}

// Note records the result of reading the named object into obj, if that is an input of the reconcile.
func Note(ctx context.Context, name string, obj client.Object, err error) {
	r, _ := ctx.Value(contextKey{}).(*recording)
	ref := Ref{model.KindOf(obj), name}
	// The first read counts, since the reconcile may have acted on it.
	if r == nil || !slices.Contains(r.kinds, ref.Kind) || r.revisions[ref] != "" {
		return
	}
	if err == nil {
		r.revisions[ref] = revision(ref.Kind, obj)
	} else if client.IgnoreNotFound(err) == nil {
		r.revisions[ref] = absent
	}
}

func (r *recording) condition(generation int64) metav1.Condition {
	var entries []string
	for ref, revision := range r.revisions {
		entries = append(entries, ref.Kind+"/"+ref.Name+"="+revision)
	}
	slices.Sort(entries)
	c := metav1.Condition{Type: Condition, Status: metav1.ConditionTrue, Reason: reasonFor(generation), Message: strings.Join(entries, " ")}
	if len(c.Message) > maxMessage {
		c.Status, c.Message = metav1.ConditionUnknown, fmt.Sprintf("it reads %d objects, too many to list: put its files into fewer Secrets", len(entries))
	}
	return c
}

func reasonFor(generation int64) string { return generationPrefix + strconv.FormatInt(generation, 10) }

// revision changes with all that a user can write, and not with the status. It tells nothing of a Secret's data.
func revision(kind string, obj metav1.Object) string {
	parts := []any{obj.GetUID(), reasonFor(obj.GetGeneration()), obj.GetLabels(), obj.GetAnnotations()}
	if kind == kindSecret || kind == kindConfigMap {
		parts = []any{obj.GetUID(), obj.GetResourceVersion()}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
