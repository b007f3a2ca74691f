package machine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// Requested returns the names of the Machines whose VMs someone has asked to replace by deleting them.
// The deletion of their namespace asks for no such thing: the Cluster's deletion policy decides then.
func (c Client) Requested(ctx context.Context, machines []*Machine) sets.Set[string] {
	names := sets.New[string]()
	for _, m := range machines {
		if m.DeletionTimestamp != nil && !c.restoredWithOwners(m) {
			names.Insert(m.Name)
		}
	}
	if names.Len() > 0 && c.deps.NamespaceTerminating(ctx, c.base.Object.GetNamespace()) {
		return nil
	}
	return names
}

// Drain returns nil once nothing keeps the machine's VM from being deleted: no pod and no volume, or the timeout has
// passed since the deletion began, and none of Cluster API's deletion hooks. A timeout of zero is none.
func (c Client) Drain(ctx context.Context, m *Machine, node string, since time.Time, timeout time.Duration) error {
	if err := awaitHooks(m, clusterv1.PreDrainDeleteHookAnnotationPrefix); err != nil {
		return err
	}
	if _, excluded := m.Annotations[clusterv1.ExcludeNodeDrainingAnnotation]; !excluded && node != "" {
		drain := workload.Drain
		if c.IgnoreBudgets {
			drain = workload.DeletePods
		}
		err := drain(ctx, c.deps.Workload, c.base.ClusterKey(), node)
		if err == nil {
			err = c.awaitVolumes(ctx, m, node)
		}
		if err != nil {
			if timeout == 0 || c.deps.Clock.Since(since) < timeout {
				return err
			}
			// Events that differ in their note alone are merged, so the action names the node too.
			c.deps.Events.Eventf(c.base.Object, nil, corev1.EventTypeWarning, string(reason.DrainTimedOut), "delete "+node,
				"%s is deleted with its pods after %s (%v)", node, timeout, err)
		}
	}
	return awaitHooks(m, clusterv1.PreTerminateDeleteHookAnnotationPrefix)
}

// awaitVolumes lets the evicted pods' volumes be unmounted and detached, which keeps their last writes,
// and spares the pods' successors the minutes that Kubernetes waits before it detaches one by force.
func (c Client) awaitVolumes(ctx context.Context, m *Machine, node string) error {
	if _, excluded := m.Annotations[clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation]; excluded {
		return nil
	}
	volume, err := workload.AttachedVolume(ctx, c.deps.Workload, c.base.ClusterKey(), node, c.deps.Clock.Now())
	if volume == "" {
		return err
	}
	return chain.Pending(reason.Draining, "draining %s: waiting for the PersistentVolume %s to be detached", node, volume)
}

func awaitHooks(m *Machine, prefix string) error {
	for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
		if strings.HasPrefix(key, prefix) {
			return chain.Pending(reason.WaitingForHook, "waiting for the annotation %s to be removed from the Machine %s", key, m.Name)
		}
	}
	return nil
}

// Remove deletes a Machine whose VM is gone, or is no longer managed.
func (c Client) Remove(ctx context.Context, m *Machine) error {
	// Deleted first, so that no later reconcile can find it living and without its finalizer.
	if err := c.deps.Delete(ctx, m.Machine); err != nil {
		return err
	}
	return Release(ctx, c.deps, m.Machine)
}

// Release takes the finalizer off a Machine that is being deleted.
func Release(ctx context.Context, deps *scope.Deps, m *clusterv1.Machine) error {
	var live clusterv1.Machine
	if err := deps.Live.Get(ctx, client.ObjectKeyFromObject(m), &live); err != nil || live.UID != m.UID {
		return microerror.Mask(client.IgnoreNotFound(err))
	}
	return client.IgnoreNotFound(deps.Edit(ctx, &live, func() { controllerutil.RemoveFinalizer(&live, model.Finalizer) }))
}

// RemoveAll deletes the Machines of an object that is about to go.
func (c Client) RemoveAll(ctx context.Context) error {
	machines, err := c.Live(ctx)
	for _, m := range machines {
		if err == nil {
			err = c.Remove(ctx, m)
		}
	}
	return err
}
