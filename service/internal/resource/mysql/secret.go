package mysql

import (
	"context"
	"crypto/rand"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// The Secret's keys.
const (
	usernameKey = "username"
	passwordKey = "password"
	// loginKey is the name to sign in with. Single Server wanted user@server there, which Flexible Server refuses.
	loginKey = "fullyQualifiedUsername"
	hostKey  = "fullyQualifiedServerName"
	nameKey  = "mySqlServerName"
)

type credentials struct{ username, password string }

// credentials returns the administrator's, once they are saved. live is nil if there is no server yet.
func (k keeper) credentials(ctx context.Context, p *scope.Server, live *arm.ServerProperties) (credentials, error) {
	secret, err := k.secret(ctx, p)
	if err != nil {
		return credentials{}, err
	}
	if err := checkSecret(secret, p.Object.GetName(), live != nil); err != nil {
		return credentials{}, err
	}
	if secret == nil {
		secret = newSecret(p, generateCredentials())
		err = k.deps.Create(ctx, secret)
	} else {
		err = k.deps.Edit(ctx, secret, func() { setSecret(secret, p, live) })
	}
	if err != nil {
		return credentials{}, err
	}
	return credentialsIn(secret), nil
}

func credentialsIn(secret *corev1.Secret) credentials {
	return credentials{string(secret.Data[usernameKey]), string(secret.Data[passwordKey])}
}

func generateCredentials() credentials {
	return credentials{"mysqladmin", "Az9" + rand.Text()} // Azure wants three classes of characters.
}

// checkSecret returns a stall unless the Secret can be used or, if it is nil, created.
func checkSecret(secret *corev1.Secret, name string, serverExists bool) error {
	switch {
	case secret == nil && serverExists:
		// A new password would lock out whoever uses the old one.
		return chain.Stalled(reason.SecretLost,
			"the Secret %s is gone: restore it, or reset the password in Azure and save %s and %s in a Secret of that name with the label %s=%[1]s",
			name, usernameKey, passwordKey, model.ServerLabel)
	case secret == nil:
		return nil
	case !isFor(secret, name):
		return secretInUse(name, name)
	case len(secret.Data[usernameKey]) == 0 || len(secret.Data[passwordKey]) == 0:
		return chain.Stalled(reason.InvalidSecret, "the Secret %s needs the keys %s and %s", name, usernameKey, passwordKey)
	}
	return nil
}

func secretInUse(secret, server string) error {
	return chain.Stalled(reason.SecretInUse,
		"the Secret %s is not this server's: rename one of them, or label it with %s=%s to use its %s and %s",
		secret, model.ServerLabel, server, usernameKey, passwordKey)
}

// setSecret updates all but the credentials. live is nil if there is no server yet.
func setSecret(secret *corev1.Secret, p *scope.Server, live *arm.ServerProperties) {
	host := p.Spec.Host
	if live != nil {
		host = ptr.Deref(live.FullyQualifiedDomainName, host)
		model.Annotate(secret, model.ServerAnnotation, idOf(p).Key())
	}
	if !ptr.Deref(secret.Immutable, false) {
		secret.Data[hostKey], secret.Data[nameKey], secret.Data[loginKey] = []byte(host), []byte(p.Object.GetName()), secret.Data[usernameKey]
	}
	if secret.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(secret, model.Finalizer)
	}
}

// deletedWith reports whether the Secret, which may be nil, is deleted with a server. The password
// of a server elsewhere stays: this object may have been a mistaken copy of that server's.
func deletedWith(secret *corev1.Secret, server model.ID) bool {
	if secret == nil || !isFor(secret, server.Name()) {
		return false
	}
	seen := secret.Annotations[model.ServerAnnotation]
	return seen == "" || seen == server.Key()
}

// newSecret has no owner reference: after a restore, the garbage collector would take the only copy of the password.
func newSecret(p *scope.Server, admin credentials) *corev1.Secret {
	name := p.Object.GetName()
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.Object.GetNamespace(), Name: name, Labels: map[string]string{model.ServerLabel: name}, Finalizers: []string{model.Finalizer},
		},
		Data: map[string][]byte{
			usernameKey: []byte(admin.username),
			loginKey:    []byte(admin.username),
			passwordKey: []byte(admin.password),
			hostKey:     []byte(p.Spec.Host),
			nameKey:     []byte(name),
		},
	}
}

// secret returns the Secret that has the server's name, or nil.
func (k keeper) secret(ctx context.Context, p *scope.Server) (*corev1.Secret, error) {
	return k.deps.Secrets(p).Get(ctx, p.Object.GetName())
}

func isFor(secret *corev1.Secret, server string) bool {
	return secret.Labels[model.ServerLabel] == server
}
