package standin

import (
	"context"
	"crypto/ed25519"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// joinToken has the form of a bootstrap token.
const joinToken = "absent.0000000000000000"

// standIn returns nil for a Secret that is taken not to exist. The controllers then make it, if it is theirs to make.
func (c *Client) standIn(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	if err := c.listReferences(ctx, key.Namespace); err != nil {
		return nil, err
	}
	switch data, named := c.named[key]; {
	case IsCloudSecret(key.Name):
		standIn := newSecret(key, data)
		model.Annotate(standIn, model.MadeForAnnotation, Value)
		return standIn, nil
	case strings.HasSuffix(key.Name, model.JoinTokenSuffix) && !named:
		return newSecret(key, map[string][]byte{"value": []byte(joinToken)}), nil
	}
	for _, of := range []func(context.Context, client.ObjectKey) (*corev1.Secret, error){c.ofRecord, c.ofMasters, c.ofServer} {
		if standIn, err := of(ctx, key); standIn != nil || err != nil {
			return withKeys(standIn, c.named[key]), err
		}
	}
	if data, named := c.named[key]; named {
		return newSecret(key, data), nil
	}
	return nil, nil
}

// withKeys is for a Secret of the operator's from which a manifest takes a file.
func withKeys(standIn *corev1.Secret, data map[string][]byte) *corev1.Secret {
	for key, value := range data {
		if standIn != nil && standIn.Data[key] == nil {
			standIn.Data[key] = value
		}
	}
	return standIn
}

// IsCloudSecret reports whether a Secret is taken to hold the operator's azure.json.
func IsCloudSecret(name string) bool { return strings.HasSuffix(name, model.CloudSecret("")) }

// ofMasters stands in for the authorities and the SSH key of a cluster whose masters have been begun.
func (c *Client) ofMasters(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	i := strings.LastIndexByte(key.Name, '-')
	cluster, purpose := key.Name[:max(i, 0)], secret.Purpose(key.Name[i+1:])
	if i < 0 || (purpose != "ssh" && !slices.Contains(authority.Purposes, purpose)) {
		return nil, nil
	}
	var masters infrav1.AzureMachine
	if found, err := c.find(ctx, key.Namespace, cluster+model.MastersSuffix, &masters); !found || !HasRecord(&masters) {
		return nil, err
	}
	if purpose == "ssh" {
		return newSecret(key, map[string][]byte{"ssh-publickey": []byte(sshKey())}), nil
	}
	pair, err := c.keys.of(purpose)
	return newSecret(key, map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key}), err
}

// ofServer stands in for the password of a MySQLServer that has been begun.
func (c *Client) ofServer(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	var server azurev1.MySQLServer
	if found, err := c.find(ctx, key.Namespace, key.Name, &server); !found || !HasRecord(&server) {
		return nil, err
	}
	standIn := newSecret(key, map[string][]byte{"username": []byte(Value), "password": []byte(Value)})
	standIn.Labels = map[string]string{model.ServerLabel: key.Name}
	return standIn, nil
}

// sshKey returns the public key that stands in for every cluster's.
func sshKey() string {
	key, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // Only its length is checked.
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// keys are shared by all clusters, since they are slow to make and sign nothing that is kept.
type keys map[secret.Purpose]certs.KeyPair

func (k keys) of(purpose secret.Purpose) (pair certs.KeyPair, err error) {
	if k[purpose].Cert == nil {
		k[purpose], err = authority.Generate(purpose)
	}
	return k[purpose], microerror.Mask(err)
}
