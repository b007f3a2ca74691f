package topology

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/api/core/v1beta2/index"
	"sigs.k8s.io/cluster-api/webhooks"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhooks are Cluster API's. They take objects of v1beta2.
type Webhooks struct {
	// DefaultCluster also checks the variables against their schemas.
	DefaultCluster, ValidateCluster, ValidateClass admission.Handler
}

// NewWebhooks returns those that read the management cluster through reader.
func NewWebhooks(reader client.Reader) (Webhooks, error) {
	c, reader := &collector{}, admissionReader{reader}
	if err := errors.Join(
		(&webhooks.Cluster{Client: reader, ClusterCacheReader: poolNodes{management: reader}}).SetupWebhookWithManager(c),
		(&webhooks.ClusterClass{Client: reader}).SetupWebhookWithManager(c),
	); err != nil {
		return Webhooks{}, microerror.Mask(err)
	}
	handler := func(verb, kind string) admission.Handler {
		hook, _ := c.handlers.byPath["/"+verb+"-cluster-x-k8s-io-v1beta2-"+kind].(admission.Handler)
		return hook
	}
	return Webhooks{handler("mutate", "cluster"), handler("validate", "cluster"), handler("validate", "clusterclass")}, nil
}

const readTimeout = 5 * time.Second

// admissionReader gives the webhooks what they expect of Cluster API's cache.
type admissionReader struct{ client.Reader }

func (r admissionReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	if describeContracts(key, obj) {
		return nil
	}
	// The webhooks poll for a missing class, and would refuse the Cluster if their deadline came during a read.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	err := r.Reader.Get(ctx, key, obj, options...)
	if class, ok := obj.(*clusterv1.ClusterClass); ok && err == nil {
		deriveStatus(class)
	}
	return err
}

// List answers the query for the Clusters of a class, for which the API server has no index. One that is being deleted needs its class no more.
func (r admissionReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	clusters, ok := list.(*clusterv1.ClusterList)
	fields := new(client.ListOptions).ApplyOptions(options).FieldSelector
	if !ok || fields == nil {
		return r.Reader.List(ctx, list, options...)
	}
	class, _ := fields.RequiresExactMatch(index.ClusterClassRefPath)
	var key client.ObjectKey
	key.Namespace, key.Name, _ = strings.Cut(class, "/")
	users, err := ClustersOf(ctx, r.Reader, key)
	clusters.Items = slices.DeleteFunc(users, func(c clusterv1.Cluster) bool { return c.DeletionTimestamp != nil })
	return err
}
