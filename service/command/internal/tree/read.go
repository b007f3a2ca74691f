package tree

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/giantswarm/microerror"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	capz "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	capzexp "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// The pause between two pictures gathers a burst of changes. It is a multiple of what the last took, so that watching a fleet leaves the processor mostly idle.
const (
	shortestPause = 200 * time.Millisecond
	pauseFactor   = 5
)

var watchedKinds = []client.Object{
	&capi.Cluster{}, &capz.AzureCluster{}, &controlplanev1.KubeadmControlPlane{}, &capz.AzureMachine{}, &capi.MachinePool{}, &capzexp.AzureMachinePool{},
	&capi.MachineDeployment{}, &capi.Machine{}, &addonsv1.ClusterResourceSet{},
	&azurev1.ResourceGroup{}, &azurev1.MySQLServer{}, &azurev1.MySQLDatabase{}, &azurev1.MySQLFirewallRule{},
}

// Read returns the RolloutPolicies of the clusters in scope, those clusters by namespace and name, and then the databases.
func Read(ctx context.Context, config *rest.Config, scope Scope) ([]Node, error) {
	reader, err := client.New(config, client.Options{Scheme: apis.NewScheme()})
	if err != nil {
		return nil, microerror.Mask(err)
	}
	clusters, err := read(ctx, paged{reader}, scope)
	if meta.IsNoMatchError(err) {
		return nil, microerror.Mask(fmt.Errorf("the cluster at %s lacks the operator's CRDs; is it the management cluster? %w", config.Host, err))
	} else if err != nil {
		return nil, microerror.Mask(fmt.Errorf("cannot read the management cluster at %s: %w", config.Host, err))
	}
	return clusters, nil
}

func read(ctx context.Context, reader client.Reader, scope Scope) ([]Node, error) {
	o, err := list(ctx, reader, scope)
	if err != nil {
		return nil, err
	}
	var backups v1alpha1.EtcdBackupList
	var policies v1alpha1.RolloutPolicyList
	if err := cmp.Or(listOptional(ctx, reader, &backups, scope.labelled()...), listOptional(ctx, reader, &policies)); err != nil {
		return nil, err
	}
	roots := scope.selected(o.build(scope.Cluster))
	addBackups(roots, backups.Items)
	return scope.withPolicies(roots, policies.Items), nil
}

// list ignores the scope's selector: a cluster's parts need not have its labels.
func list(ctx context.Context, reader client.Reader, scope Scope) (*objects, error) {
	var o objects
	for _, list := range o.lists() {
		options := []client.ListOption{client.InNamespace(scope.Namespace), client.UnsafeDisableDeepCopy}
		if list == &o.machines {
			options = scope.labelled()
		}
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
	}
	return &o, nil
}

// labelled returns the options for a kind whose objects the operator labels with their cluster's name. Those are most of a fleet's.
func (s Scope) labelled() []client.ListOption {
	options := []client.ListOption{client.InNamespace(s.Namespace), client.UnsafeDisableDeepCopy}
	if s.Cluster != "" && len(validation.IsValidLabelValue(s.Cluster)) == 0 {
		options = append(options, client.MatchingLabels{capi.ClusterNameLabel: s.Cluster})
	}
	return options
}

// Watch calls show with the clusters in scope, and again whenever they look different, until ctx ends.
func Watch(ctx context.Context, config *rest.Config, scope Scope, show func([]Node) error) error {
	informers, changed, err := newInformers(ctx, config, scope.Namespace)
	if err != nil {
		return microerror.Mask(err)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return informers.Start(groupCtx) })
	group.Go(func() error {
		if !informers.WaitForCacheSync(groupCtx) {
			return nil
		}
		return follow(groupCtx, informers, changed, scope, show)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return microerror.Mask(err)
	}
	return nil
}

func newInformers(ctx context.Context, config *rest.Config, namespace string) (cache.Cache, <-chan struct{}, error) {
	live, err := client.New(config, client.Options{Scheme: apis.NewScheme()})
	if err != nil {
		return nil, nil, err
	}
	optional, err := availableKinds(ctx, live, namespace)
	if err != nil {
		return nil, nil, err
	}
	options := cache.Options{
		Scheme: live.Scheme(), Mapper: live.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields(), ReaderFailOnMissingInformer: true,
	}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	informers, err := cache.New(config, options)
	if err != nil {
		return nil, nil, err
	}
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, now any) { notify(now) }}
	for _, kind := range append(optional, watchedKinds...) {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return nil, nil, err
		}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return nil, nil, err
		}
	}
	return informers, changed, nil
}

func follow(ctx context.Context, reader client.Reader, changed <-chan struct{}, scope Scope, show func([]Node) error) error {
	var shown []Node // Nil differs from the empty list, so the first picture is always shown.
	for {
		began := time.Now()
		clusters, err := read(ctx, reader, scope)
		markGone(clusters, shown)
		if err == nil && !reflect.DeepEqual(clusters, shown) {
			shown, err = clusters, show(clusters)
		}
		if err != nil {
			return err
		}
		pause := max(shortestPause, pauseFactor*time.Since(began))
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
			time.Sleep(pause)
		}
	}
}

// markGone tells a Cluster that has left its parts behind from one that is yet to come, by the picture before.
func markGone(roots, before []Node) {
	existed := map[key]bool{}
	for _, root := range before {
		existed[root.key()] = root.State != Missing
	}
	for i, root := range roots {
		if root.State == Missing && existed[root.key()] {
			roots[i].State, roots[i].Message = Gone, ""
		}
	}
}
