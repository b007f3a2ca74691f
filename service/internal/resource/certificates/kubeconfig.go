package certificates

import (
	"context"
	"net"
	"strconv"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// Kubeconfig returns the resource that keeps a working administrator's
// kubeconfig in <cluster>-kubeconfig. It must follow New.
func Kubeconfig(deps *scope.Deps) chain.Resource[*scope.Masters] { return kubeconfig{deps} }

type kubeconfig struct{ deps *scope.Deps }

func (kubeconfig) Name() string { return "kubeconfig" }

func (r kubeconfig) EnsureCreated(ctx context.Context, p *scope.Masters) error {
	authorities, err := p.Authorities.Get()
	if err != nil {
		return err
	}
	if p.Cluster.API.Host == "" {
		return chain.Pending(reason.WaitingForEndpoint, "waiting for the AzureCluster's spec.controlPlaneEndpoint")
	}
	want := access{
		cluster: p.ClusterKey().Name,
		server:  "https://" + net.JoinHostPort(p.Cluster.API.Host, strconv.Itoa(model.APIPort)),
		ca:      authorities.Cluster,
	}
	stored, err := r.current(ctx, p)
	if err != nil {
		return err
	}

	now := r.deps.Clock.Now()
	if stored != nil {
		if due := want.renewalTime(stored.Data[secret.KubeconfigDataName]); now.Before(due) {
			return chain.Join(r.deps.Secrets(p).Keep(ctx, stored), chain.WakeAfter(due.Sub(now)))
		}
	}
	value, err := want.kubeconfig(now)
	if err != nil {
		return microerror.Mask(err)
	}
	return chain.Join(r.store(ctx, p, stored, value), chain.WakeAfter(clientLife-renewBefore))
}

func (r kubeconfig) EnsureDeleted(ctx context.Context, p *scope.Masters) error {
	return release(ctx, r.deps, p, secret.Kubeconfig)
}

// current returns the Secret, or nil. Unlike an authority, a kubeconfig can be
// made again, so one that someone deleted is let go.
func (r kubeconfig) current(ctx context.Context, p *scope.Masters) (*corev1.Secret, error) {
	secrets := r.deps.Secrets(p)
	stored, err := secrets.Get(ctx, secretName(p, secret.Kubeconfig))
	if err != nil || stored == nil || stored.DeletionTimestamp == nil {
		return stored, err
	}
	return nil, secrets.Release(ctx, stored)
}

func (r kubeconfig) store(ctx context.Context, p *scope.Masters, stored *corev1.Secret, value []byte) error {
	secrets, name := r.deps.Secrets(p), secretName(p, secret.Kubeconfig)
	if stored == nil {
		_, err := secrets.Create(ctx, name, map[string][]byte{secret.KubeconfigDataName: value})
		if apierrors.IsAlreadyExists(err) {
			return chain.Pending(reason.WaitingForKubeconfig, "waiting for the deleted Secret %s to lose its finalizers", name)
		}
		return err
	}
	err := r.deps.Edit(ctx, stored, func() {
		if stored.Data == nil {
			stored.Data = map[string][]byte{}
		}
		stored.Data[secret.KubeconfigDataName] = value
	})
	if err != nil {
		return err
	}
	return secrets.Keep(ctx, stored)
}
