package faults_test

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// useDeployment replaces the example's pool by a MachineDeployment of the same name.
func (r *run) useDeployment() { r.deployment, r.template = r.Deployment(r.MachinePool.Name, 2) }

// objects returns the cluster's manifests.
func (r *run) objects() []client.Object {
	if r.deployment == nil {
		return r.All()
	}
	return []client.Object{r.Cluster, r.AzureCluster, r.AzureMachine, r.deployment, r.template}
}

// group returns the object that reports on the workers.
func (r *run) group() client.Object {
	if r.deployment == nil {
		return r.AzureMachinePool
	}
	return r.deployment
}

// setting is a field of one of the manifests.
type setting[T any] struct {
	of    client.Object
	value *T
}

func (r *run) replicas() setting[*int32] {
	if r.deployment == nil {
		return setting[*int32]{r.MachinePool, &r.MachinePool.Spec.Replicas}
	}
	return setting[*int32]{r.deployment, &r.deployment.Spec.Replicas}
}

func (r *run) size() setting[string] {
	if r.deployment == nil {
		return setting[string]{r.AzureMachinePool, &r.AzureMachinePool.Spec.Template.VMSize}
	}
	return setting[string]{r.template, &r.template.Spec.Template.Spec.VMSize}
}

func (r *run) setReplicas(n int32) { r.Edit(r.replicas().of, func() { *r.replicas().value = &n }) }
func (r *run) setSize(size string) { r.Edit(r.size().of, func() { *r.size().value = size }) }

// awaitWorkers waits until the cluster is Ready with the workers that were last asked for.
func (r *run) awaitWorkers() {
	r.T.Helper()
	replicas, size, group := int(**r.replicas().value), *r.size().value, r.group()
	r.AwaitReady(r.Cluster)
	api := r.Workload("demo")
	r.Await(func() error {
		var nodes corev1.NodeList
		err := errors.Join(api.List(r.T.Context(), &nodes), r.Refresh(group))
		var sizes []string
		for _, node := range nodes.Items {
			if strings.HasPrefix(node.Name, group.GetName()) {
				sizes = append(sizes, node.Labels[corev1.LabelInstanceTypeStable])
			}
		}
		ready := world.Condition(group, "Ready")
		done := slices.Equal(sizes, slices.Repeat([]string{size}, replicas)) && ready.Status == metav1.ConditionTrue
		return errors.Join(err, world.Unless(done, "the workers are %q, not %d of %s: %s", sizes, replicas, size, ready.Message))
	})
	r.AwaitReady(r.Cluster)
}
