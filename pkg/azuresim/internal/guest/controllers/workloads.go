package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
)

// podSet holds pods by namespace and name.
type podSet map[types.NamespacedName]*corev1.Pod

func keyOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

// tendWorkloads gives DaemonSets and Deployments their pods. A change replaces all at once, and there are no ReplicaSets.
func (m *manager) tendWorkloads(ctx context.Context, nodes []*corev1.Node, pods []*corev1.Pod) (err error) {
	unclaimed := podSet{}
	for _, pod := range pods {
		if owner := metav1.GetControllerOf(pod); owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Deployment") {
			unclaimed[keyOf(pod)] = pod
		}
	}
	for _, set := range m.daemonSets() {
		err = errors.Join(err, m.tendDaemonSet(ctx, set, nodes, unclaimed))
	}
	for _, deployment := range m.deployments() {
		err = errors.Join(err, m.tendDeployment(ctx, deployment, unclaimed))
	}
	for _, pod := range unclaimed {
		if pod.DeletionTimestamp == nil {
			err = errors.Join(err, kube.IgnoreStale(m.client.Core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})))
		}
	}
	return err
}

// podMaker returns a function that makes an owner's pods, which share the template's maps and slices.
// Each is named for its owner, template and slot, so that creating it twice does no harm.
func podMaker(owner metav1.Object, kind string, template corev1.PodTemplateSpec) func(slot string) *corev1.Pod {
	encoded, _ := template.Marshal() // it came from the API
	digest := sha256.Sum256(append(encoded, owner.GetUID()...))
	template.Namespace = owner.GetNamespace()
	template.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	return func(slot string) *corev1.Pod {
		hash := sha256.Sum256(append(digest[:], slot...))
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name = fmt.Sprintf("%s-%x", owner.GetName(), hash[:4])
		return pod
	}
}

// claim creates the wanted pods that are missing, and counts those that exist and that are ready.
func (m *manager) claim(ctx context.Context, wanted []*corev1.Pod, unclaimed podSet) (present, ready int32, err error) {
	for _, pod := range wanted {
		live := unclaimed[keyOf(pod)]
		delete(unclaimed, keyOf(pod))
		if live == nil {
			err = errors.Join(err, kube.Wrote(m.client.Core.Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})))
			continue
		}
		if present++; kube.PodReady(live) && live.DeletionTimestamp == nil {
			ready++
		}
	}
	return present, ready, err
}

var daemonTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

func (m *manager) tendDaemonSet(ctx context.Context, set *appsv1.DaemonSet, nodes []*corev1.Node, unclaimed podSet) error {
	var wanted []*corev1.Pod
	newPod, tolerations := podMaker(set, "DaemonSet", set.Spec.Template), slices.Concat(set.Spec.Template.Spec.Tolerations, daemonTolerations)
	for _, node := range nodes {
		pod := newPod(string(node.UID))
		pod.Spec.NodeName, pod.Spec.Tolerations = node.Name, tolerations
		if unclaimed[keyOf(pod)] != nil { // NoSchedule keeps pods off, but drives none away
			node = withOwnTaints(node)
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoSchedule })
		}
		if kube.Fits(pod, node) {
			wanted = append(wanted, pod)
		}
	}
	present, ready, err := m.claim(ctx, wanted, unclaimed)
	status := appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, DesiredNumberScheduled: int32(len(wanted)), CurrentNumberScheduled: present,
		UpdatedNumberScheduled: present, NumberReady: ready, NumberAvailable: ready, NumberUnavailable: int32(len(wanted)) - ready,
	}
	if reflect.DeepEqual(status, set.Status) {
		return err
	}
	set = set.DeepCopy()
	set.Status = status
	return errors.Join(err, kube.Wrote(m.client.Apps.DaemonSets(set.Namespace).UpdateStatus(ctx, set, metav1.UpdateOptions{})))
}

func (m *manager) tendDeployment(ctx context.Context, d *appsv1.Deployment, unclaimed podSet) error {
	var wanted []*corev1.Pod
	newPod := podMaker(d, "Deployment", d.Spec.Template)
	for slot := range int(*d.Spec.Replicas) {
		wanted = append(wanted, newPod(strconv.Itoa(slot)))
	}
	present, ready, err := m.claim(ctx, wanted, unclaimed)
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse}
	if ready == *d.Spec.Replicas {
		available.Status = corev1.ConditionTrue
	}
	status := appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: present, UpdatedReplicas: present, ReadyReplicas: ready, AvailableReplicas: ready,
		UnavailableReplicas: *d.Spec.Replicas - ready, Conditions: []appsv1.DeploymentCondition{available},
	}
	if reflect.DeepEqual(status, d.Status) {
		return err
	}
	d = d.DeepCopy()
	d.Status = status
	return errors.Join(err, kube.Wrote(m.client.Apps.Deployments(d.Namespace).UpdateStatus(ctx, d, metav1.UpdateOptions{})))
}
