package topology

import (
	"context"
	"sync"

	"github.com/giantswarm/microerror"
	"sigs.k8s.io/cluster-api/controllers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Reconciler is one of Cluster API's. It is made when it is first used.
type Reconciler struct {
	upstream func() (reconcile.Reconciler, error)
}

// ForClusters returns the reconciler that makes a Cluster's objects from its class.
func ForClusters(deps *scope.Deps) Reconciler {
	return Reconciler{sync.OnceValues(func() (reconcile.Reconciler, error) {
		c := apiClient{deps.Applier, deps}
		upstream := &controllers.ClusterTopologyReconciler{Client: c, APIReader: deps.Applier, ClusterCache: poolNodes{management: deps.Client}}
		return collect(upstream.SetupWithManager, deps.Events)
	})}
}

// ForClasses returns the reconciler that writes a ClusterClass's status.
func ForClasses(deps *scope.Deps) Reconciler {
	return Reconciler{sync.OnceValues(func() (reconcile.Reconciler, error) {
		return collect((&controllers.ClusterClassReconciler{Client: apiClient{deps.Applier, deps}}).SetupWithManager, deps.Events)
	})}
}

// Writes says what a reconcile has written.
type Writes struct {
	// Objects is for the metadata or spec of any object, and Status for the status of the reconciled one.
	Objects, Status bool
}

// Reconcile runs once. Its error is a wait, a stall or a failure, as a resource's is.
func (r Reconciler) Reconcile(ctx context.Context, obj client.Object) (Writes, error) {
	upstream, err := r.upstream()
	if err != nil {
		return Writes{}, err
	}
	current := &run{subject: obj}
	_, err = upstream.Reconcile(context.WithValue(withoutLog(ctx), runKey{}, current), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
	switch {
	case err == nil:
		return current.Writes, nil
	case ctx.Err() != nil:
		return current.Writes, microerror.Mask(ctx.Err())
	case current.cause != nil:
		return current.Writes, current.cause
	}
	// No request has failed, so the manifests are at fault: a variable, a patch or a version.
	return current.Writes, chain.Stalled(reason.InvalidSpec, "spec.topology: %v", err)
}

// run is what the client learns in one reconcile. Cluster API's errors are text, and do not tell who must act.
type run struct {
	Writes

	subject client.Object
	// cause is the outcome of the first request that failed.
	cause error
}

type runKey struct{}

func runOf(ctx context.Context) *run {
	current, _ := ctx.Value(runKey{}).(*run)
	return current
}

// fail records outcome, and returns the error that Cluster API is to see.
func (r *run) fail(outcome, err error) error {
	if r.cause == nil {
		r.cause = outcome
	}
	return err
}

// check records a request's error as a failure.
func (r *run) check(err error) error { return r.fail(microerror.Mask(err), err) }
