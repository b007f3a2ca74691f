// Package standin lets the controllers run for a user who may not read Secrets. It answers for each Secret
// that the API server refuses, from what the other objects tell of it.
package standin

import (
	"context"
	"sync"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Value begins each value that stands in for one of a user's.
const Value = "(unreadable)"

// Client is the management cluster, with stand-ins for the Secrets that may not be read.
type Client struct {
	client.Client
	settings model.Settings

	mu sync.Mutex
	// refused holds the stand-in of each Secret that was refused, which is nil if it is taken not to exist.
	refused map[client.ObjectKey]*corev1.Secret
	// named holds what manifests ask of users' Secrets, and listed the namespaces whose live objects are among those.
	named  references
	listed map[string]bool
	keys   keys
}

// New returns a Client that reads from live.
func New(live client.Client, settings model.Settings) *Client {
	return &Client{
		Client: live, settings: settings,
		refused: map[client.ObjectKey]*corev1.Secret{}, named: references{}, listed: map[string]bool{}, keys: keys{},
	}
}

// Expect makes known the Secrets that a manifest names, which is yet to be applied in the namespace.
func (c *Client) Expect(namespace string, manifest *unstructured.Unstructured) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.named.add(namespace, manifest)
}

// Refuses reports whether the user may not read a Secret.
func (c *Client) Refuses(ctx context.Context, key client.ObjectKey) (bool, error) {
	err := c.Client.Get(ctx, key, &corev1.Secret{})
	if apierrors.IsForbidden(err) {
		return true, nil
	}
	return false, microerror.Mask(client.IgnoreNotFound(err))
}

// Used reports whether it has stood in for any Secret.
func (c *Client) Used() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.refused) > 0
}

// StandsInFor reports whether a Secret that was read is a stand-in.
func (c *Client) StandsInFor(secret *corev1.Secret) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refused[client.ObjectKeyFromObject(secret)] != nil
}

// Get implements client.Reader.
func (c *Client) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	secret, isSecret := obj.(*corev1.Secret)
	if err := c.Client.Get(ctx, key, obj, options...); !isSecret || !apierrors.IsForbidden(err) {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.refused[key]; !known {
		standIn, err := c.standIn(ctx, key)
		if err != nil {
			return err
		}
		c.refused[key] = standIn
	}
	if c.refused[key] == nil {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	c.refused[key].DeepCopyInto(secret)
	return nil
}

// List implements client.Reader. A list of Secrets that is refused is empty: the controllers list them only to release them.
func (c *Client) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	if _, secrets := list.(*corev1.SecretList); secrets && apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// find reads an object into obj, and reports whether there is one.
func (c *Client) find(ctx context.Context, namespace, name string, obj client.Object) (bool, error) {
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	return err == nil, microerror.Mask(client.IgnoreNotFound(err))
}

func newSecret(key client.ObjectKey, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, ResourceVersion: "1"}, Data: data}
}
