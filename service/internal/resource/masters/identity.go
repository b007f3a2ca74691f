package masters

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// identity records which cluster the masters serve, and at which version.
type identity struct{ *common }

// noteServing records that the cluster exists, as soon as kubeadm has finished
// on a master: from then on nothing may start it empty, and workers may join.
func (i identity) noteServing(ctx context.Context) error {
	serving := i.in.seen.inBothSets(joined)
	if i.in.record.ClusterUID == "" {
		if err := i.learnUID(ctx, len(serving) > 0); err != nil {
			return chain.Halt(err)
		}
	}
	if len(serving) == 0 {
		return nil
	}
	running, known := i.in.runningVersion()
	if !known {
		running = slices.MinFunc(serving, func(a, b master) int { return a.version().Compare(b.version()) }).version()
		i.in.record.RunningVersion = running.String()
		if err := i.store.save(ctx); err != nil {
			return err
		}
	}
	i.scope.Serving.Set(running)
	return nil
}

// learnUID takes the cluster's UID from its API, and keeps a copy on
// the Secret of etcd's CA, for an AzureMachine that is applied again.
func (i identity) learnUID(ctx context.Context, serving bool) error {
	ca, err := i.deps.Secrets(i.scope).Get(ctx, secret.Name(i.scope.Placement.Cluster, secret.EtcdCA))
	if err != nil || ca == nil {
		return err
	}
	uid := ca.Annotations[model.ClusterUIDAnnotation]
	if uid == "" && serving {
		if uid, err = i.readUID(ctx); err != nil {
			return err
		}
		if err := i.deps.Edit(ctx, ca, func() { model.Annotate(ca, model.ClusterUIDAnnotation, uid) }); err != nil {
			return err
		}
	}
	if uid == "" {
		return nil
	}
	i.in.record.ClusterUID = uid
	return i.store.save(ctx)
}

// readUID returns the UID of kube-system, which is the same for as long as etcd's data is.
func (i identity) readUID(ctx context.Context) (string, error) {
	c, err := i.deps.Workload.Client(ctx, i.scope.ClusterKey())
	if err != nil {
		return "", err
	}
	var namespace corev1.Namespace
	err = c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace)
	return string(namespace.UID), workload.Explain(err)
}
