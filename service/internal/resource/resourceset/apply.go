package resourceset

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// apply writes sources to a cluster, in order. It goes on after an object that is refused, which may need a later one.
func (r resource) apply(ctx context.Context, p *scope.ResourceSet, c scope.SelectedCluster, sources []source) error {
	// First, so that a source which is changed back after a partial write does not pass for applied.
	if err := r.record(ctx, p, c, false, sources...); err != nil {
		return err
	}
	write, err := r.writer(ctx, p, c)
	if err != nil {
		return err
	}
	var errs []error
	for _, s := range sources {
		manifests, _ := s.manifests() // It is usable.
		before := len(errs)
		for _, m := range manifests {
			err := write(m)
			if err == nil {
				continue
			}
			if errs = append(errs, explain(err, m, c.Name)); unanswered(err) {
				return chain.Join(errs...)
			}
		}
		if len(errs) > before {
			continue
		}
		if err := r.record(ctx, p, c, true, s); err != nil {
			return err
		}
		r.deps.Events.Eventf(p.Object, c.Cluster, corev1.EventTypeNormal, string(reason.ResourceApplied), fmt.Sprintf("Apply %s %.100s", s.Kind, s.Name),
			"%s is applied to the Cluster %s", s, c.Name)
	}
	return chain.Join(errs...)
}

// writer returns what writes to the cluster. A plan takes it that the cluster accepts everything.
func (r resource) writer(ctx context.Context, p *scope.ResourceSet, c scope.SelectedCluster) (func(manifest) error, error) {
	if r.deps.DryRun {
		return func(manifest) error { return nil }, nil
	}
	objects, err := workload.NewObjects(ctx, r.deps.Workload, client.ObjectKeyFromObject(c))
	if err != nil {
		return nil, err
	}
	return func(m manifest) error { return objects.Write(ctx, m.Unstructured, p.Spec.Reconcile) }, nil
}

// unanswered reports whether an error is of the connection, so that further requests would fail alike.
func unanswered(err error) bool {
	return statusOf(err) == 0 && chain.OutcomeOf(workload.Explain(err)).State == chain.StatePending
}

// statusOf returns the HTTP status of the API's refusal, or 0.
func statusOf(err error) int {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return int(status.Status().Code)
	}
	return 0
}

// explain turns the failure to write an object into a wait or a stall. An error may quote the object or
// have its name in a URL, so that of a Secret's object is neither shown nor kept as the cause.
func explain(err error, m manifest, cluster string) error {
	detail, status := err.Error(), statusOf(err)
	switch {
	case unanswered(err):
		return chain.Pending(reason.WaitingForAPI, "the Cluster %s: %s", cluster, chain.OutcomeOf(workload.Explain(err)).Message)
	case !m.secret, errors.Is(err, workload.ErrKindNotServed), errors.Is(err, workload.ErrNoNamespace):
	case status == 0:
		detail = "it cannot be sent: kubectl apply shows why"
	default:
		detail = fmt.Sprintf("the API answers %d %s: kubectl apply shows why", status, http.StatusText(status))
	}
	// A CRD, a namespace or a webhook may be about to come, or the kubeconfig to be renewed.
	passing := status == http.StatusNotFound || status == http.StatusConflict || status == http.StatusUnauthorized ||
		status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	if passing || errors.Is(err, workload.ErrKindNotServed) {
		return chain.Pending(reason.WaitingForObject, "waiting to apply %s to the Cluster %s: %s", m.description, cluster, detail)
	}
	return chain.Stalled(reason.ApplyRefused, "cannot apply %s to the Cluster %s: %s", m.description, cluster, detail)
}
