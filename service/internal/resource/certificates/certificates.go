// Package certificates keeps a cluster's authorities, SSH key and kubeconfig in
// Secrets, under Cluster API's names.
package certificates

import (
	"bytes"
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/bootstrap"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// New returns the resource that provides a reconcile's Authorities and SSHKey. It
// generates what a new cluster lacks, and replaces an authority only in a rotation.
func New(deps *scope.Deps) chain.Resource[*scope.Masters] { return keys{deps} }

type keys struct{ deps *scope.Deps }

func (keys) Name() string { return "certificates" }

// authorities are a cluster's Secrets, by their purpose.
type authorities map[secret.Purpose]*corev1.Secret

func (r keys) EnsureCreated(ctx context.Context, p *scope.Masters) error {
	stored, err := r.load(ctx, p)
	if err != nil {
		return err
	}
	if err := r.generateMissing(ctx, p, stored); err != nil {
		return err
	}
	rotation, err := r.followRotation(ctx, stored)
	if err != nil {
		return chain.Halt(err)
	}
	p.Authorities.Set(stored.bundles())
	p.AuthoritiesExpire.Set(stored.expiry())
	p.Rotation.Set(rotation)
	p.Spec.Authorities = rotation.Step
	return r.ensureSSHKey(ctx, p)
}

func (a authorities) bundles() bootstrap.Authorities {
	bundles := bootstrap.Authorities{
		Cluster: authority.Bundle(a[secret.ClusterCA]), Etcd: authority.Bundle(a[secret.EtcdCA]),
		FrontProxy: authority.Bundle(a[secret.FrontProxyCA]), ServiceAccount: authority.Bundle(a[secret.ServiceAccount]),
	}
	if signer := authority.Signer(a[secret.ClusterCA]).Cert; !bytes.Equal(signer, bundles.Cluster.Cert) {
		bundles.Signer = signer
	}
	return bundles
}

func (a authorities) expiry() (first time.Time) {
	for _, stored := range a {
		if at := authority.Expiry(authority.Signer(stored)); !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// EnsureDeleted leaves the authorities to Release.
func (r keys) EnsureDeleted(ctx context.Context, p *scope.Masters) error {
	return release(ctx, r.deps, p, sshPurpose)
}

// load returns the authorities that exist. One that someone tried to delete is
// still there, held by the finalizer, and still counts.
func (r keys) load(ctx context.Context, p *scope.Masters) (authorities, error) {
	secrets := r.deps.Secrets(p)
	found := authorities{}
	for _, purpose := range authority.Purposes {
		stored, err := secrets.Get(ctx, secretName(p, purpose))
		if err != nil {
			return nil, err
		}
		if stored == nil {
			continue
		}
		if err := authority.Check(purpose, authority.Signer(stored), r.deps.Clock.Now()); err != nil {
			return nil, unusable(stored, err)
		}
		if err := secrets.Keep(ctx, stored); err != nil {
			return nil, err
		}
		found[purpose] = stored
	}
	return found, nil
}

func unusable(stored *corev1.Secret, why error) error {
	return chain.Stalled(reason.AuthorityUnusable, "the Secret %s is unusable: %v; correct it or restore it from a backup", stored.Name, why)
}

func (r keys) generateMissing(ctx context.Context, p *scope.Masters, stored authorities) error {
	var missing []secret.Purpose
	var names []string
	for _, purpose := range authority.Purposes {
		if stored[purpose] == nil {
			missing, names = append(missing, purpose), append(names, secretName(p, purpose))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if existed, err := p.Existed(ctx); err != nil {
		return chain.Halt(err)
	} else if existed {
		return chain.Stalled(reason.AuthorityMissing,
			"the cluster has existed, and its machines and data would not work with new keys: restore these Secrets from a backup: %s",
			strings.Join(names, ", "))
	}

	for i, purpose := range missing {
		made, err := r.deps.NewAuthority(purpose)
		if err != nil {
			return err
		}
		data := map[string][]byte{corev1.TLSCertKey: made.Cert, corev1.TLSPrivateKeyKey: made.Key}
		if stored[purpose], err = r.deps.Secrets(p).Create(ctx, names[i], data); err != nil {
			return err
		}
	}
	return nil
}

func secretName(p *scope.Masters, purpose secret.Purpose) string {
	return secret.Name(p.ClusterKey().Name, purpose)
}
