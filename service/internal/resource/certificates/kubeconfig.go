package certificates

import (
	"context"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// A kubeconfig that someone fetches is thus good for half a year at least.
const (
	clientLife  = 365 * 24 * time.Hour
	renewBefore = clientLife / 2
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
	want := authority.Access{Cluster: p.ClusterKey().Name, Server: authority.Server(p.Cluster.API.Host), CA: authorities.Cluster}
	stored, err := r.current(ctx, p)
	if err != nil {
		return err
	}

	now := r.deps.Clock.Now()
	if stored != nil {
		if due := want.Expiry(stored.Data[secret.KubeconfigDataName]).Add(-renewBefore); now.Before(due) {
			return chain.Join(r.deps.Secrets(p).Keep(ctx, stored), chain.WakeAfter(due.Sub(now)))
		}
	}
	// This group needs no role binding, which a broken cluster may have lost.
	admin := authority.User{Alias: want.Cluster + "-admin", Name: "kubernetes-admin", Groups: []string{"system:masters"}}
	value, err := want.Kubeconfig(admin, now.Add(clientLife))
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
