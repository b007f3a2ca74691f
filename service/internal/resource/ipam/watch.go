package ipam

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/giantswarm/microerror"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// Watch follows the claims and the AzureClusters until ctx ends. Without it, each allocation lists them.
func (m *IPAM) Watch(ctx context.Context, informers cache.Informers, api client.WithWatch) error {
	clusters, err := informers.GetInformer(ctx, &infrav1.AzureCluster{}, cache.BlockUntilSynced(false))
	if err != nil {
		return microerror.Mask(err)
	}
	registration, err := clusters.AddEventHandler(&m.specs)
	if err != nil {
		return microerror.Mask(err)
	}
	if !toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return nil
	}
	toolscache.NewReflector(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			var found v1alpha1.AddressRangeList
			return &found, api.List(ctx, &found, &client.ListOptions{Raw: &options, Limit: options.Limit, Continue: options.Continue})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, &v1alpha1.AddressRangeList{}, &client.ListOptions{Raw: &options})
		},
	}, &v1alpha1.AddressRange{}, m.store, 0).RunWithContext(ctx)
	return nil
}

// watching reports whether the store and the specs are filled, and follow the API server.
func (m *IPAM) watching() bool {
	_, filled := m.store.claims(globalScope)
	return filled
}

// specRanges holds the ranges in each AzureCluster's spec. It is an informer's event handler.
type specRanges struct {
	mu        sync.Mutex
	byCluster map[string]vnetRanges
}

func (s *specRanges) OnAdd(obj any, _ bool) {
	infra, _ := obj.(*infrav1.AzureCluster)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byCluster[toolscache.MetaObjectToName(infra).String()] = rangesInSpec(infra)
}

func (s *specRanges) OnUpdate(_, obj any) { s.OnAdd(obj, false) }

func (s *specRanges) OnDelete(obj any) {
	key, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(obj) // It fails only for what is no object.
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byCluster, key)
}

func (s *specRanges) all() []vnetRanges {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]vnetRanges, 0, len(s.byCluster)), maps.Values(s.byCluster))
}
