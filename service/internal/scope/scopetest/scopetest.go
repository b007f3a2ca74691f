// Package scopetest gives the unit tests of resources their dependencies: a management cluster, a
// workload cluster and a resource group, all in memory.
package scopetest

import (
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// The namespace and the Cluster that objects are in.
const (
	Namespace = "shop"
	Cluster   = "demo"
)

// Start is the time at which each test's clock starts.
var Start = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

var scheme = sync.OnceValue(apis.NewScheme)

// Env is one test's dependencies. It has no garbage collector.
type Env struct {
	*testing.T

	Deps     *scope.Deps
	Clock    *clocktesting.FakePassiveClock
	Events   *events.FakeRecorder
	Workload *Workload
	Azure    *Azure

	store client.WithWatch
}

// New returns an Env that holds the objects.
func New(t *testing.T, objects ...client.Object) *Env {
	t.Helper()
	log, err := logging.New(io.Discard, "info")
	require.NoError(t, err)
	e := &Env{T: t, Clock: clocktesting.NewFakePassiveClock(Start), Events: events.NewFakeRecorder(100), Azure: &Azure{}}
	e.Workload, e.store = &Workload{API: e.withUIDs(newClient())}, newClient()
	management := e.withUIDs(e.store)
	e.Deps = &scope.Deps{
		Client: management, Live: management, Workload: e.Workload, Clock: e.Clock, Log: log, Events: e.Events,
		Azure: azure.NewDriver(func(string) azure.Backend { return e.Azure }, 0),
	}
	e.Create(objects...)
	return e
}

func newClient() client.WithWatch {
	// The default tracker also keeps managed fields, which is slow.
	tracker := clienttesting.NewObjectTracker(scheme(), serializer.NewCodecFactory(scheme()).UniversalDecoder())
	return fake.NewClientBuilder().WithScheme(scheme()).WithObjectTracker(tracker).
		WithStatusSubresource(&clusterv1.Machine{}, &clusterv1.MachineSet{}, &infrav1.AzureMachineTemplate{}).Build()
}

// withUIDs gives new objects a UID and a creation time, as an API server does.
func (e *Env) withUIDs(store client.WithWatch) client.Client {
	var created int
	return interceptor.NewClient(store, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, options ...client.CreateOption) error {
			if created++; obj.GetUID() == "" {
				obj.SetUID(types.UID(fmt.Sprint("uid-", created)))
			}
			obj.SetCreationTimestamp(metav1.NewTime(e.Clock.Now()))
			return c.Create(ctx, obj, options...)
		},
	})
}

// Meta returns the metadata of an object that the operator has seen: it has a UID and the finalizer.
func Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name, UID: types.UID(name + "-uid"), Finalizers: []string{model.Finalizer}}
}

// PlacementOf returns the placement of an object of the Cluster.
func PlacementOf(obj client.Object) model.Placement {
	return model.Placement{
		Object: client.ObjectKeyFromObject(obj).String(), Cluster: Cluster, Infrastructure: Cluster,
		SubscriptionID: "s", ResourceGroup: Cluster, Location: "westeurope",
	}
}

// Begin fills in the scope of an object, and loads its record.
func (e *Env) Begin(p scope.Placed, obj client.Object) {
	e.Helper()
	b := p.Common()
	b.Object, b.Placement = obj, PlacementOf(obj)
	b.Azure = e.AzureClient(obj, b.Placement)
	require.NoError(e, e.Deps.Load(e.Context(), p))
}

// AzureClient returns the client of an object.
func (e *Env) AzureClient(obj client.Object, at model.Placement) *azure.Client {
	owner := azure.Owner{Installation: "test", Kind: scope.Kind(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
	return e.Deps.AzureClient(owner, at, func(context.Context, azure.Write) {})
}

// IndexField implements client.FieldIndexer for the management cluster.
func (e *Env) IndexField(_ context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	return fake.AddIndex(e.store, obj, field, values)
}

// Create adds objects to the management cluster.
func (e *Env) Create(objects ...client.Object) {
	e.Helper()
	for _, obj := range objects {
		require.NoError(e, e.Deps.Client.Create(e.Context(), obj))
	}
}

// Refresh reads an object again, and reports whether it exists.
func (e *Env) Refresh(obj client.Object) bool {
	e.Helper()
	err := e.Deps.Live.Get(e.Context(), client.ObjectKeyFromObject(obj), obj)
	require.NoError(e, client.IgnoreNotFound(err))
	return err == nil
}

// Edit changes an object, as a user would.
func (e *Env) Edit(obj client.Object, change func()) {
	e.Helper()
	require.True(e, e.Refresh(obj), "%s does not exist", obj.GetName())
	change()
	require.NoError(e, e.Deps.Client.Update(e.Context(), obj))
}

// Delete asks for an object's deletion. One with a finalizer stays, and is read again.
func (e *Env) Delete(obj client.Object) {
	e.Helper()
	require.NoError(e, e.Deps.Client.Delete(e.Context(), obj))
	e.Refresh(obj)
}

// Remove makes an object go, whatever its finalizers.
func (e *Env) Remove(obj client.Object) {
	e.Helper()
	e.Delete(obj)
	if e.Refresh(obj) {
		e.Edit(obj, func() { obj.SetFinalizers(nil) })
	}
}

// Advance moves the clock on.
func (e *Env) Advance(d time.Duration) { e.Clock.SetTime(e.Clock.Now().Add(d)) }

// Result returns how a step ended, as in "done" or "stalled: InvalidSpec".
func Result(err error) string {
	switch o := chain.OutcomeOf(err); {
	case o.State == chain.StateFailed:
		return "failed: " + o.Message
	case o.Reason == "":
		return string(o.State)
	default:
		return string(o.State) + ": " + o.Reason
	}
}

// Workload is a workload cluster.
type Workload struct {
	API client.Client
	// Down says that its API does not answer.
	Down bool
}

var errDown = chain.Pending(reason.WaitingForAPI, "waiting for the cluster's API to answer")

// Client implements workload.Clusters.
func (w *Workload) Client(context.Context, types.NamespacedName) (client.Client, error) {
	if w.Down {
		return nil, errDown
	}
	return w.API, nil
}

// Clientset implements workload.Clusters. It is never available, so no drain finishes.
func (w *Workload) Clientset(context.Context, types.NamespacedName) (kubernetes.Interface, error) {
	return nil, errDown
}
