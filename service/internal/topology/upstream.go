// Package topology runs Cluster API's own code for ClusterClass: its topology and class reconcilers, and their
// webhooks. The operator calls them as functions, so they bring no watches, caches or connections of their own.
package topology

import (
	"context"
	"net/http"
	"sync"

	"github.com/giantswarm/microerror"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/azure-operator/azure-operator/pkg/apis"
)

// Cluster API reads its gates from one variable of the process.
func init() {
	utilruntime.Must(feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology):         true,
		string(feature.MachineTaintPropagation): true,
		// It would skip reconciles that the caller takes for done.
		string(feature.ReconcilerRateLimiting): false,
	}))
}

var scheme = sync.OnceValue(apis.NewScheme)

// collector is a manager that starts nothing. Cluster API exports its reconcilers and webhooks only as
// functions that add them to a manager, and this one keeps what they add. They call no other of its methods.
type collector struct {
	manager.Manager

	events     events.EventRecorder
	reconciler reconcile.Reconciler
	handlers   handlers
}

// collect returns the reconciler that setUp makes.
func collect(setUp func(context.Context, manager.Manager, controller.Options) error, recorder events.EventRecorder) (reconcile.Reconciler, error) {
	c := &collector{events: recorder}
	err := setUp(withoutLog(context.Background()), c, controller.Options{})
	return c.reconciler, microerror.Mask(err)
}

// withoutLog discards Cluster API's log, which quotes each change, and so the content of users' files.
func withoutLog(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

func (c *collector) Add(runnable manager.Runnable) error {
	c.reconciler, _ = runnable.(reconcile.Reconciler)
	return nil
}

func (*collector) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true)}
}

func (*collector) GetScheme() *runtime.Scheme                        { return scheme() }
func (*collector) GetLogger() logr.Logger                            { return logr.Discard() }
func (*collector) GetCache() cache.Cache                             { return struct{ cache.Cache }{} }
func (*collector) GetConfig() *rest.Config                           { return nil }
func (*collector) GetConverterRegistry() conversion.Registry         { return conversion.NewRegistry() }
func (c *collector) GetWebhookServer() webhook.Server                { return &c.handlers }
func (c *collector) GetEventRecorderFor(string) record.EventRecorder { return recorder{c.events} }

// handlers holds webhooks by their path.
type handlers struct {
	webhook.Server

	byPath map[string]http.Handler
}

func (*handlers) WebhookMux() *http.ServeMux { return nil }

func (h *handlers) Register(path string, handler http.Handler) {
	if h.byPath == nil {
		h.byPath = map[string]http.Handler{}
	}
	h.byPath[path] = handler
}

// recorder writes events of the older API to the newer one, which the operator uses.
type recorder struct{ events events.EventRecorder }

func (r recorder) Event(obj runtime.Object, eventType, reason, message string) {
	r.Eventf(obj, eventType, reason, "%s", message)
}

func (r recorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.events.Eventf(obj, nil, eventType, reason, "Reconcile", format, args...)
}

func (r recorder) AnnotatedEventf(obj runtime.Object, _ map[string]string, eventType, reason, format string, args ...any) {
	r.Eventf(obj, eventType, reason, format, args...)
}
