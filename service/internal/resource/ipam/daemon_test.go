package ipam

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

var errCrashed = errors.New("the daemon has crashed")

// daemon is one process's allocator.
type daemon struct {
	*IPAM
	w      *world
	events *events.FakeRecorder
	// requests counts its writes and uncached reads, and writes the first alone.
	requests, writes atomic.Int64
	// api is its uncached client, and received counts the bytes that this has read.
	api      client.WithWatch
	received atomic.Int64
	// beforeWrite is told of each write by its number, from 1, and may fail it.
	beforeWrite func(n int64) error
}

// cached writes like its Client, and reads from elsewhere.
type cached struct {
	client.Client
	cache client.Reader
}

func (c cached) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	return c.cache.Get(ctx, key, obj, options...)
}

func (c cached) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.cache.List(ctx, list, options...)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

// indexed gives a reader the allocator's indexes.
type indexed struct {
	client.Reader
	indexes map[string]client.IndexerFunc
}

func (w *world) indexed(r client.Reader) client.Reader {
	i := indexed{r, map[string]client.IndexerFunc{}}
	require.NoError(w, AddIndexes(w.Context(), i))
	return i
}

func (i indexed) IndexField(_ context.Context, _ client.Object, field string, values client.IndexerFunc) error {
	i.indexes[field] = values
	return nil
}

func (i indexed) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	if err := i.Reader.List(ctx, list, &client.ListOptions{LabelSelector: asked.LabelSelector}); err != nil || asked.FieldSelector == nil {
		return err
	}
	wanted := asked.FieldSelector.Requirements()[0]
	items, err := meta.ExtractList(list)
	return errors.Join(err, meta.SetList(list, slices.DeleteFunc(items, func(item runtime.Object) bool {
		return !slices.Contains(i.indexes[wanted.Field](item.(client.Object)), wanted.Value)
	})))
}

// daemon returns one whose cache is never behind.
func (w *world) daemon() *daemon {
	return w.daemonWith(w.indexed(client.NewNamespacedClient(user, w.namespace)))
}

// staleDaemon returns one whose cache never catches up with anything.
func (w *world) staleDaemon() *daemon {
	return w.daemonWith(w.indexed(fake.NewClientBuilder().WithScheme(user.Scheme()).Build()))
}

// watchingDaemon returns one with informers and Watch, as the operator has. Its watch of the claims goes through intercept.
func (w *world) watchingDaemon(intercept interceptor.Funcs) *daemon {
	informers, err := cache.New(apiServer, cache.Options{Scheme: user.Scheme(), DefaultNamespaces: map[string]cache.Config{w.namespace: {}}})
	require.NoError(w, err)
	require.NoError(w, AddIndexes(w.Context(), informers))
	d := w.daemonWith(informers)
	var running errgroup.Group
	running.Go(func() error { return informers.Start(w.Context()) })
	running.Go(func() error { return d.Watch(w.Context(), informers, interceptor.NewClient(d.api, intercept)) })
	w.Cleanup(func() { require.NoError(w, running.Wait()) })
	require.True(w, informers.WaitForCacheSync(w.Context()))
	require.Eventually(w, d.watching, time.Minute, 10*time.Millisecond)
	return d
}

func (w *world) daemonWith(cache client.Reader) *daemon {
	d := &daemon{w: w, events: events.NewFakeRecorder(100), beforeWrite: func(int64) error { return nil }}
	config := rest.CopyConfig(apiServer)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			d.requests.Add(1)
			if req.Method != http.MethodGet {
				if err := d.beforeWrite(d.writes.Add(1)); err != nil {
					return nil, err
				}
			}
			resp, err := next.RoundTrip(req)
			if err == nil {
				resp.Body = countedBody{resp.Body, &d.received}
			}
			return resp, err
		})
	})
	live, err := client.NewWithWatch(config, client.Options{Scheme: user.Scheme(), Mapper: user.RESTMapper()})
	require.NoError(w, err)
	d.api = live
	log, err := logging.New(io.Discard, "info")
	require.NoError(w, err)
	d.IPAM = New(&scope.Deps{
		Client: cached{live, cache}, Live: live, Log: log, Events: d.events, Settings: w.settings, Clock: clock.RealClock{},
		Azure: azure.NewDriver(func(string) azure.Backend { return w.cloud }, time.Minute),
	})
	return d
}

// crashAfter lets so many writes through, and no more.
func (d *daemon) crashAfter(writes int64) *daemon {
	d.beforeWrite = func(n int64) error {
		if n > writes {
			return errCrashed
		}
		return nil
	}
	return d
}

func (d *daemon) base(obj client.Object, placement model.Placement) scope.Base {
	owner := azure.Owner{Installation: d.w.settings.Installation, Kind: scope.Kind(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
	base := scope.Base{Object: obj, Placement: placement, Azure: d.deps.Azure.Client(owner, placement, nil)}
	require.NoError(d.w, (&scope.Deps{Live: user}).Load(d.w.Context(), &base))
	return base
}

func (d *daemon) clusterScope(name string) *scope.Infrastructure {
	infra := d.w.infra(name)
	p := &scope.Infrastructure{AzureCluster: infra, Cluster: d.w.model(infra)}
	p.Base = d.base(infra, p.Cluster.Placement)
	for _, pool := range d.w.pools {
		if strings.HasPrefix(pool, name+"-") {
			p.Pools = append(p.Pools, pool)
		}
	}
	return p
}

// poolScope is over a pool of one machine, whose name is its cluster's, a hyphen and more.
func (d *daemon) poolScope(name string) *scope.NodeGroup {
	cluster, _, _ := strings.Cut(name, "-")
	pool, p := &expv1.AzureMachinePool{}, &scope.NodeGroup{Cluster: d.w.model(d.w.infra(cluster))}
	require.NoError(d.w, user.Get(d.w.Context(), d.w.key(name), pool))
	p.Base = d.base(pool, p.Cluster.Placement)
	p.Spec = model.NodeGroup{Name: name, Replicas: 1, Strategy: model.Strategy{Surge: 1}, OwnSubnet: true, SubnetBits: p.Cluster.Network.SubnetBits}
	p.Spec.Subnet, _ = p.Cluster.Network.Subnet(name)
	return p
}

func (d *daemon) tryCluster(name string) error {
	return d.VNet().EnsureCreated(d.w.Context(), d.clusterScope(name))
}

func (d *daemon) tryPool(name string) error {
	return d.Subnet().EnsureCreated(d.w.Context(), d.poolScope(name))
}

// allocate makes a reconcile that must succeed, and returns the VNet's ranges and then its subnets'.
func (d *daemon) allocate(name string) []string {
	d.w.Helper()
	p := d.clusterScope(name)
	require.NoError(d.w, d.VNet().EnsureCreated(d.w.Context(), p))
	n, known := p.Network.Lookup()
	require.True(d.w, known)
	require.Equal(d.w, n.Ranges, d.w.model(d.w.infra(name)).Network.Ranges, "the spec mirrors the ranges")
	ranges := format(n.Ranges...)
	for _, s := range n.Subnets() {
		ranges = append(ranges, model.Ranges(rangesOf(s)).String())
	}
	return ranges
}

func (d *daemon) allocatePool(p *scope.NodeGroup) string {
	d.w.Helper()
	require.NoError(d.w, d.Subnet().EnsureCreated(d.w.Context(), p))
	subnet, known := p.Subnet.Lookup()
	require.True(d.w, known)
	return model.Ranges(rangesOf(subnet)).String()
}

// build allocates, and makes the VNet and its subnets in Azure.
func (d *daemon) build(name string) *fakeVNet {
	d.allocate(name)
	p := d.clusterScope(name)
	n := p.Cluster.Network
	vnet := d.w.cloud.put(n.VNet.ID, p.Azure.Tags(nil), format(n.Ranges...)...)
	for _, s := range subnetsOf(n) {
		vnet.subnets[s.ID.Name()] = fakeSubnet{model.Ranges(rangesOf(s)).String(), n.NodeSecurityGroup.ID}
	}
	return vnet
}

// remove deletes a cluster, with a reconcile that has no more than a deletion's has.
func (d *daemon) remove(name string) {
	p := d.clusterScope(name)
	require.NoError(d.w, user.Delete(d.w.Context(), p.AzureCluster))
	delete(d.w.cloud.vnets, p.Placement.VNet.Key())
	require.NoError(d.w, d.VNet().EnsureDeleted(d.w.Context(), &scope.Infrastructure{Base: p.Base, AzureCluster: &infrav1.AzureCluster{}}))
}

// requireStall checks a stall's reason, and that its message holds each of the parts.
func requireStall(t require.TestingT, err error, reason string, parts ...string) {
	outcome := chain.OutcomeOf(err)
	require.Equal(t, []any{chain.StateStalled, reason}, []any{outcome.State, outcome.Reason}, outcome.Message)
	for _, part := range parts {
		require.Contains(t, outcome.Message, part)
	}
}
