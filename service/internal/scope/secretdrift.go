package scope

import (
	"context"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/drift"
)

// cachedSecrets is all the Secrets of the cache, as one drift.Source.
type cachedSecrets struct{ deps *Deps }

func (c cachedSecrets) Poll(ctx context.Context, _ string) (view drift.View, err error) {
	var list corev1.SecretList
	err = c.deps.Client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		view = append(view, secretView(&list.Items[i])...)
	}
	return view, microerror.Mask(err)
}

// liveSecret is a Secret that the cache does not hold, as a drift.Source.
type liveSecret struct {
	deps *Deps
	key  types.NamespacedName
}

func (l liveSecret) Poll(ctx context.Context, _ string) (drift.View, error) {
	var secret corev1.Secret
	err := l.deps.Live.Get(ctx, l.key, &secret)
	return secretView(&secret), microerror.Mask(client.IgnoreNotFound(err))
}

// secretView is empty for a Secret that was not found.
func secretView(secret *corev1.Secret) drift.View {
	if secret.ResourceVersion == "" {
		return nil
	}
	return drift.View{drift.NewItem(secretKey(client.ObjectKeyFromObject(secret)), []byte(secret.ResourceVersion))}
}

func secretKey(key types.NamespacedName) string { return key.String() + "/" }
