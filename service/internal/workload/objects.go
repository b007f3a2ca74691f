package workload

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What keeps an object from being sent at all.
var (
	ErrKindNotServed = errors.New("the cluster does not serve its kind in that apiVersion")
	ErrNoNamespace   = errors.New("its kind needs metadata.namespace")
)

// Objects writes objects of any kind to one cluster. It reads the discovery of only
// the API groups that it meets, and is meant to be dropped after one reconcile.
type Objects struct {
	api       rest.Interface
	resources map[schema.GroupVersion][]metav1.APIResource
}

// NewObjects returns Objects for the named Cluster, or a pending outcome while there is no kubeconfig.
func NewObjects(ctx context.Context, clusters Clusters, cluster types.NamespacedName) (*Objects, error) {
	clientset, err := clusters.Clientset(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return &Objects{api: clientset.Discovery().RESTClient(), resources: map[schema.GroupVersion][]metav1.APIResource{}}, nil
}

// Write creates an object. One that exists is left alone, or replaced but for its finalizers.
// The error is not Explained, and may quote the object.
func (o *Objects) Write(ctx context.Context, obj *unstructured.Unstructured, replace bool) error {
	resource, err := o.resourceOf(ctx, obj.GroupVersionKind())
	if err != nil {
		return err
	}
	if resource.Namespaced && obj.GetNamespace() == "" {
		return ErrNoNamespace
	}
	request := func(method string) *rest.Request {
		return o.api.Verb(method).AbsPath(pathOf(obj.GroupVersionKind().GroupVersion())).
			NamespaceIfScoped(obj.GetNamespace(), resource.Namespaced).Resource(resource.Name)
	}

	var live metav1.PartialObjectMetadata
	err = read(ctx, request(http.MethodGet).Name(obj.GetName()), &live)
	if client.IgnoreNotFound(err) != nil || (err == nil && !replace) {
		return err
	}
	// A manifest that was exported from another cluster has that one's.
	wanted := obj.DeepCopy()
	wanted.SetUID(live.UID)
	wanted.SetResourceVersion(live.ResourceVersion)
	if err != nil {
		return send(ctx, request(http.MethodPost), wanted)
	}
	wanted.SetFinalizers(slices.Compact(slices.Sorted(slices.Values(append(live.Finalizers, obj.GetFinalizers()...)))))
	return send(ctx, request(http.MethodPut).Name(obj.GetName()), wanted)
}

func (o *Objects) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	version := kind.GroupVersion()
	if _, known := o.resources[version]; !known {
		var list metav1.APIResourceList
		if err := read(ctx, o.api.Get().AbsPath(pathOf(version)), &list); err != nil && !apierrors.IsNotFound(err) {
			return metav1.APIResource{}, err
		}
		o.resources[version] = list.APIResources
	}
	for _, resource := range o.resources[version] {
		if isSubresource := strings.Contains(resource.Name, "/"); resource.Kind == kind.Kind && !isSubresource {
			return resource, nil
		}
	}
	return metav1.APIResource{}, ErrKindNotServed
}

func pathOf(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// read and send do not let the client sleep through a Retry-After.
func read(ctx context.Context, request *rest.Request, into any) error {
	result := request.MaxRetries(0).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw() // Its error is the one above.
	return microerror.Mask(json.Unmarshal(body, into))
}

func send(ctx context.Context, request *rest.Request, obj *unstructured.Unstructured) error {
	body, err := obj.MarshalJSON()
	if err != nil {
		return microerror.Mask(err)
	}
	return request.MaxRetries(0).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Error()
}
