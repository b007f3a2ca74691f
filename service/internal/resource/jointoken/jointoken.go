// Package jointoken gives a pool the token with which its machines join.
//
// The token never changes, since it is part of the scale set's model. What is
// short-lived is the workload cluster's record of it, which is prolonged for as
// long as the pool exists.
package jointoken

import (
	"context"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

const secretKey = "value"

// New returns the resource that provides a reconcile's JoinToken.
func New(deps *scope.Deps) chain.Resource[*scope.NodeGroup] { return resource{deps} }

type resource struct{ deps *scope.Deps }

func (resource) Name() string { return "jointoken" }

func (r resource) EnsureCreated(ctx context.Context, p *scope.NodeGroup) error {
	if needed, err := r.needed(ctx, p); !needed {
		return err
	}
	if _, served := p.MastersVersion.Lookup(); !served {
		return chain.Pending(reason.WaitingForMasters, "waiting for the masters to serve the cluster's API").UntilWoken()
	}
	stored, err := r.ensureSecret(ctx, p)
	if err != nil {
		return err
	}
	t, ok := tokenIn(stored)
	if !ok {
		return chain.Stalled(reason.JoinTokenUnusable, "the Secret %s has no bootstrap token under %q: delete it to get a new one", stored.Name, secretKey)
	}
	if err := r.deps.Secrets(p).Keep(ctx, stored); err != nil {
		return err
	}
	if p.APIOff() { // It is prolonged, or registered again, before the next machine is made.
		p.JoinToken.Set(t.id + "." + t.secret)
		return nil
	}
	due, err := r.register(ctx, p, t)
	if err != nil {
		return err
	}
	p.JoinToken.Set(t.id + "." + t.secret)
	return chain.WakeAfter(due)
}

// needed reports whether the group's machines join with a token of ours. Without a spec, they do if they have so far.
func (r resource) needed(ctx context.Context, p *scope.NodeGroup) (bool, error) {
	if p.SpecError == nil {
		return p.Spec.BootstrapSecret == "", nil
	}
	stored, err := r.deps.Secrets(p).Get(ctx, secretName(p))
	return stored != nil, err
}

func (r resource) EnsureDeleted(ctx context.Context, p *scope.NodeGroup) error {
	stored, err := r.deps.Secrets(p).Get(ctx, secretName(p))
	if err != nil || stored == nil {
		return err
	}
	return r.retire(ctx, p, stored)
}

// ensureSecret returns the pool's Secret. Deleting it asks for a new token.
func (r resource) ensureSecret(ctx context.Context, p *scope.NodeGroup) (*corev1.Secret, error) {
	secrets := r.deps.Secrets(p)
	stored, err := secrets.Get(ctx, secretName(p))
	if err != nil || (stored != nil && stored.DeletionTimestamp == nil) {
		return stored, err
	}
	if stored != nil {
		err = r.retire(ctx, p, stored)
	} else if record := p.Record().NodeGroup; record.Model != "" || record.Serial > 0 {
		err = r.deps.AwaitRestore(p.Object, "Secret", secretName(p))
	}
	if err != nil {
		return nil, err
	}
	value, err := tokenutil.GenerateBootstrapToken()
	if err != nil {
		return nil, microerror.Mask(err)
	}
	stored, err = secrets.Create(ctx, secretName(p), map[string][]byte{secretKey: []byte(value)})
	if apierrors.IsAlreadyExists(err) {
		return nil, chain.Pending(reason.WaitingForJoinToken, "waiting for the deleted Secret %s to lose its finalizers", secretName(p))
	}
	return stored, err
}

// retire lets the Secret go whether or not the token could be revoked: once
// nobody prolongs it, it expires.
func (r resource) retire(ctx context.Context, p *scope.NodeGroup, stored *corev1.Secret) error {
	if t, ok := tokenIn(stored); ok {
		if err := r.revoke(ctx, p, t); err != nil {
			r.deps.Log.LogCtx(ctx, "level", "info", "message", "leaving the join token to expire", "reason", err.Error())
		}
	}
	return r.deps.Secrets(p).Release(ctx, stored)
}

func secretName(p *scope.NodeGroup) string { return p.Object.GetName() + model.JoinTokenSuffix }

// token is a bootstrap token. Its id is public.
type token struct{ id, secret string }

func tokenIn(stored *corev1.Secret) (token, bool) {
	value := strings.TrimSpace(string(stored.Data[secretKey]))
	id, secret, _ := strings.Cut(value, ".")
	return token{id: id, secret: secret}, tokenutil.IsValidBootstrapToken(value)
}
