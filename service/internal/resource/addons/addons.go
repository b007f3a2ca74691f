// Package addons installs what a node needs to become Ready, which is Azure's cloud
// provider and a pod network, and the driver for Azure's disks.
//
// An installed add-on is the user's. The operator only creates what is missing, moves its own
// images along when the cluster's Kubernetes minor changes, and corrects its own mistakes once.
package addons

import (
	"context"
	"time"

	"github.com/giantswarm/microerror"
	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// auditInterval is how often the objects that support a DaemonSet are looked
// for. In between, a reconcile costs one read for each add-on.
const auditInterval = 30 * time.Minute

// New returns the resource that installs add-ons. It must follow the one that
// provides the reconcile's Serving.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] {
	return &resource{deps: deps, audits: cache.NewExpiring()}
}

type resource struct {
	chain.NothingToDelete[*scope.Masters]
	deps *scope.Deps
	// audits holds, by the UID of a DaemonSet, when its next audit is due.
	audits *cache.Expiring
}

func (*resource) Name() string { return "addons" }

func (r *resource) EnsureCreated(ctx context.Context, p *scope.Masters) error {
	switches := p.Cluster.AddOns
	if len(wanted(switches)) == 0 {
		p.AddOns.Set(scope.AddOnHealth{})
		return nil
	}
	if p.Hibernation().MastersOff() {
		p.AddOns.Set(scope.AddOnHealth{})
		return nil
	}
	serving, err := p.Serving.Get()
	if err != nil {
		return err
	}
	api, err := r.deps.Workload.Client(ctx, p.ClusterKey())
	if err != nil {
		return err
	}
	if switches.DiskDriver {
		if switches.DiskDriver, err = managesDiskDriver(ctx, api, p); err != nil {
			return workload.Explain(err)
		}
	}
	addOns := wanted(switches)
	installed := make([]appsv1.DaemonSet, len(addOns))
	for i, a := range addOns {
		if err := r.ensure(ctx, api, p, a, serving.Minor, &installed[i]); err != nil {
			return workload.Explain(err)
		}
	}
	return checkHealth(ctx, api, p, installed, r.deps.Clock.Now())
}

// ensure leaves the add-on's DaemonSet in live.
func (r *resource) ensure(ctx context.Context, api client.Client, p *scope.Masters, a addOn, minor uint, live *appsv1.DaemonSet) error {
	err := api.Get(ctx, types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: a.daemonSet}, live)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	exists := err == nil
	defer func() { r.deps.API(p).TrackDaemonSet(&p.ReadSet, live) }()
	installedFor, ours := live.Annotations[minorAnnotation]
	current := installedFor == minorName(minor) && len(missingCorrections(live)) == 0
	if exists && (!ours || (current && r.audited(live))) {
		return nil
	}

	support, want, err := a.render(p.Cluster, minor)
	if err != nil {
		return microerror.Mask(err)
	}
	for _, obj := range support {
		if err := ensureSupport(ctx, api, obj); err != nil {
			return err
		}
	}
	switch {
	case !exists:
		*live = *want
		err = r.create(ctx, api, live)
	case !current:
		err = r.update(ctx, api, live, want)
	}
	if err == nil {
		r.audits.Set(live.UID, r.deps.Clock.Now().Add(auditInterval), auditInterval)
	}
	return err
}

func ensureSupport(ctx context.Context, api client.Client, obj client.Object) error {
	if _, isClass := obj.(*storagev1.StorageClass); isClass {
		if has, err := hasDefaultClass(ctx, api); has || err != nil {
			return err
		}
	}
	return workload.CreateIfMissing(ctx, api, obj)
}

func (r *resource) audited(live *appsv1.DaemonSet) bool {
	entry, _ := r.audits.Get(live.UID)
	due, _ := entry.(time.Time)
	return r.deps.Clock.Now().Before(due)
}

func (r *resource) create(ctx context.Context, api client.Client, obj client.Object) error {
	if err := api.Create(ctx, obj); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	r.deps.Log.LogCtx(ctx, "level", "info", "message", "installed an add-on", "name", obj.GetName())
	return nil
}

func (r *resource) update(ctx context.Context, api client.Client, live, want *appsv1.DaemonSet) error {
	before := live.DeepCopy()
	if live.Annotations[minorAnnotation] != want.Annotations[minorAnnotation] {
		moveImages(live, want)
	}
	correct(live, want)
	if err := api.Patch(ctx, live, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	r.deps.Log.LogCtx(ctx, "level", "info", "message", "updated an add-on", "name", live.Name,
		"from", before.Annotations[minorAnnotation], "to", live.Annotations[minorAnnotation], "corrections", len(missingCorrections(before)))
	return nil
}
