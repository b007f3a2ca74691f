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

// clusterUID returns the cluster's identity, or "" if its API has never been seen.
func (r *run) clusterUID() string { return r.Object.GetAnnotations()[model.ClusterUIDAnnotation] }

// runningVersion returns the version of the last finished creation or upgrade.
func (r *run) runningVersion() (model.Version, bool) {
	v, err := model.ParseVersion(r.Object.GetAnnotations()[model.RunningVersionAnnotation])
	return v, err == nil
}

// noteServing records that the cluster exists, as soon as kubeadm has finished
// on a master: from then on nothing may start it empty, and workers may join.
func (r *run) noteServing(ctx context.Context) error {
	serving := append(r.seen.where(joined), r.seen.other.where(joined)...)
	if r.clusterUID() == "" {
		if err := r.learnIdentity(ctx, len(serving) > 0); err != nil {
			return chain.Halt(err)
		}
	}
	if len(serving) == 0 {
		return nil
	}
	running, known := r.runningVersion()
	if !known {
		running = slices.MinFunc(serving, func(a, b master) int { return a.version().Compare(b.version()) }).version()
		if err := r.deps.Edit(ctx, r.Object, func() { model.Annotate(r.Object, model.RunningVersionAnnotation, running.String()) }); err != nil {
			return err
		}
	}
	r.Serving.Set(running)
	return nil
}

// learnIdentity takes the cluster's identity from its API, and keeps a copy on
// the Secret of etcd's CA, for an AzureMachine that is applied again.
func (r *run) learnIdentity(ctx context.Context, serving bool) error {
	ca, err := r.deps.Secrets(r.ClusterKey()).Get(ctx, secret.Name(r.Placement.Cluster, secret.EtcdCA))
	if err != nil || ca == nil {
		return err
	}
	identity := ca.Annotations[model.ClusterUIDAnnotation]
	if identity == "" && serving {
		if identity, err = r.clusterIdentity(ctx); err != nil {
			return err
		}
		if err := r.deps.Edit(ctx, ca, func() { model.Annotate(ca, model.ClusterUIDAnnotation, identity) }); err != nil {
			return err
		}
	}
	return r.deps.Edit(ctx, r.Object, func() { model.Annotate(r.Object, model.ClusterUIDAnnotation, identity) })
}

// clusterIdentity returns the UID of kube-system, which is the same for as long as etcd's data is.
func (r *run) clusterIdentity(ctx context.Context) (string, error) {
	c, err := r.deps.Workload.Client(ctx, r.ClusterKey())
	if err != nil {
		return "", err
	}
	var namespace corev1.Namespace
	err = c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace)
	return string(namespace.UID), workload.Explain(err)
}
