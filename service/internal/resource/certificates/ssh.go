package certificates

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"strings"

	"github.com/giantswarm/microerror"
	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const (
	sshPurpose   = secret.Purpose("ssh")
	sshPublicKey = "ssh-publickey"
)

// ensureSSHKey provides the key without which Azure makes no Linux VM that has no password.
func (r keys) ensureSSHKey(ctx context.Context, p *scope.Masters) error {
	secrets, name := r.deps.Secrets(p), secretName(p, sshPurpose)
	stored, err := secrets.Get(ctx, name)
	if err != nil {
		return err
	}
	if stored == nil {
		if stored, err = r.createSSHKey(ctx, p, name); err != nil {
			return err
		}
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey(stored.Data[sshPublicKey])
	if err != nil || (public.Type() != ssh.KeyAlgoRSA && public.Type() != ssh.KeyAlgoED25519) {
		return chain.Stalled(reason.SSHKeyUnusable, "the Secret %s has no RSA or Ed25519 public key under %s: put one there", name, sshPublicKey)
	}
	p.SSHKey.Set(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))))
	return secrets.Keep(ctx, stored)
}

func (r keys) createSSHKey(ctx context.Context, p *scope.Masters, name string) (*corev1.Secret, error) {
	existed, err := p.Existed(ctx)
	// A cluster that has just been adopted has never had the Secret.
	if record := p.Record(); existed && (!record.Adoption.Tagged || record.Masters.ClusterUID != "") {
		err = r.deps.AwaitRestore(p.Object, "Secret", name)
	}
	if err != nil {
		return nil, err
	}
	data, err := newSSHKey()
	if err != nil {
		return nil, microerror.Mask(err)
	}
	return r.deps.Secrets(p).Create(ctx, name, data)
}

func newSSHKey() (map[string][]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	private, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		corev1.SSHAuthPrivateKey: pem.EncodeToMemory(private),
		sshPublicKey:             ssh.MarshalAuthorizedKey(public),
	}, nil
}
