package mysql

import (
	"testing"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

func secretWith(edit func(*corev1.Secret)) *corev1.Secret {
	secret := newSecret(serverScope(), generateCredentials())
	edit(secret)
	return secret
}

func TestWhichSecretsAreUsed(t *testing.T) {
	for name, tc := range map[string]struct {
		secret       *corev1.Secret
		serverExists bool
		stall        reason.Reason
	}{
		"one is created for a new server":        {},
		"none is created for an existing server": {serverExists: true, stall: reason.SecretLost},
		"ours is used":                           {secret: newSecret(serverScope(), generateCredentials()), serverExists: true},
		"one without the server's label is not":  {secret: secretWith(func(s *corev1.Secret) { s.Labels = nil }), stall: reason.SecretInUse},
		"one without a password is not":          {secret: secretWith(func(s *corev1.Secret) { s.Data[passwordKey] = nil }), stall: reason.InvalidSecret},
		"one without a user name is not":         {secret: secretWith(func(s *corev1.Secret) { delete(s.Data, usernameKey) }), stall: reason.InvalidSecret},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.stall, reason.Of(checkSecret(tc.secret, "db", tc.serverExists)))
		})
	}
}

func TestWhatTheSecretSaysOfTheServer(t *testing.T) {
	p := serverScope()
	for name, tc := range map[string]struct {
		live         *arm.ServerProperties
		host, server string
	}{
		"before it exists, the expected host": {nil, "db.expected.example", ""},
		"afterwards, Azure's host and its ID": {&arm.ServerProperties{FullyQualifiedDomainName: new("db.azure.example")}, "db.azure.example", idOf(p).Key()},
	} {
		t.Run(name, func(t *testing.T) {
			secret := &corev1.Secret{Data: map[string][]byte{usernameKey: []byte("dba"), passwordKey: []byte("secret")}}
			setSecret(secret, p, tc.live)
			assert.Equal(t, map[string][]byte{
				usernameKey: []byte("dba"), loginKey: []byte("dba"), passwordKey: []byte("secret"), hostKey: []byte(tc.host), nameKey: []byte("db"),
			}, secret.Data)
			assert.Equal(t, tc.server, secret.Annotations[model.ServerAnnotation])
		})
	}
}

func TestAnImmutableSecretGetsNoKeys(t *testing.T) {
	secret := &corev1.Secret{Immutable: new(true), Data: map[string][]byte{usernameKey: []byte("dba")}}
	setSecret(secret, serverScope(), nil)
	assert.Len(t, secret.Data, 1)
}

func TestTheSecretGetsAFinalizerUnlessItIsBeingDeleted(t *testing.T) {
	assert.Contains(t, newSecret(serverScope(), generateCredentials()).Finalizers, model.Finalizer)
	for _, deleted := range []*metav1.Time{nil, {}} {
		secret := secretWith(func(s *corev1.Secret) { s.DeletionTimestamp, s.Finalizers = deleted, nil })
		setSecret(secret, serverScope(), nil)
		assert.Equal(t, deleted == nil, len(secret.Finalizers) == 1)
	}
}

func TestWhichSecretIsDeletedWithTheServer(t *testing.T) {
	id := idOf(serverScope())
	usedWith := func(server string) *corev1.Secret {
		return secretWith(func(s *corev1.Secret) { model.Annotate(s, model.ServerAnnotation, server) })
	}
	for name, tc := range map[string]struct {
		secret  *corev1.Secret
		deleted bool
	}{
		"the server's is":                       {usedWith(id.Key()), true},
		"one that no server has used is":        {usedWith(""), true},
		"that of a server elsewhere is not":     {usedWith("/subscriptions/other"), false},
		"one without the server's label is not": {secretWith(func(s *corev1.Secret) { s.Labels = nil }), false},
		"a missing one is not":                  {nil, false},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.deleted, deletedWith(tc.secret, id)) })
	}
}
