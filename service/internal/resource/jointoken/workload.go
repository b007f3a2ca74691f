package jointoken

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

const (
	// Machines thus still join during the first half day that the operator is down. It is kubeadm's default.
	life          = 24 * time.Hour
	prolongBefore = life / 2

	// nodeGroup is the group to which kubeadm gives the rights of a joining node.
	nodeGroup = "system:bootstrappers:kubeadm:default-node-token"
)

// register makes the workload cluster accept the token, and returns how soon it must be prolonged.
func (r resource) register(ctx context.Context, p *scope.NodeGroup, t token) (time.Duration, error) {
	api, err := r.deps.Workload.Client(ctx, p.ClusterKey())
	if err != nil {
		return 0, err
	}
	record, now := t.record(), r.deps.Clock.Now()
	var expires time.Time
	done, err := controllerutil.CreateOrUpdate(ctx, api, record, func() error {
		// An expiry that is missing or unreadable counts as past.
		expires, _ = time.Parse(time.RFC3339, string(record.Data[tokenapi.BootstrapTokenExpirationKey]))
		if expires.Sub(now) <= prolongBefore {
			expires = now.Add(life).Truncate(time.Second)
		}
		record.Type = tokenapi.SecretTypeBootstrapToken
		record.Data = map[string][]byte{
			tokenapi.BootstrapTokenIDKey:               []byte(t.id),
			tokenapi.BootstrapTokenSecretKey:           []byte(t.secret),
			tokenapi.BootstrapTokenExpirationKey:       []byte(expires.UTC().Format(time.RFC3339)),
			tokenapi.BootstrapTokenDescriptionKey:      []byte("Joins the machines of the pool " + p.Object.GetName()),
			tokenapi.BootstrapTokenExtraGroupsKey:      []byte(nodeGroup),
			tokenapi.BootstrapTokenUsageAuthentication: []byte("true"),
			tokenapi.BootstrapTokenUsageSigningKey:     []byte("true"),
		}
		return nil
	})
	if err != nil {
		return 0, workload.Explain(err)
	}
	r.deps.API(p).TrackToken(&p.ReadSet, record)
	if done != controllerutil.OperationResultNone {
		r.deps.Log.LogCtx(ctx, "level", "info", "message", string(done)+" the join token in the workload cluster", "id", t.id, "expires", expires)
	}
	return expires.Sub(now) - prolongBefore, nil
}

func (r resource) revoke(ctx context.Context, p *scope.NodeGroup, t token) error {
	api, err := r.deps.Workload.Client(ctx, p.ClusterKey())
	if err != nil {
		return err
	}
	if err := api.Delete(ctx, t.record()); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.deps.Log.LogCtx(ctx, "level", "info", "message", "revoked the join token in the workload cluster", "id", t.id)
	return nil
}

// record names the Secret by which the workload cluster knows the token.
func (t token) record() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: tokenutil.BootstrapTokenSecretName(t.id)}}
}
