package kubelet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
)

var same = equality.Semantic.DeepEqual

// waiting is why a pod's containers do not run.
type waiting struct {
	reason string
	cause  error
}

const crashing = "CrashLoopBackOff"

func (s *session) syncPods(ctx context.Context, pods []*corev1.Pod) error {
	for i, shared := range pods {
		pods[i] = new(*shared)
		pods[i].Status = *shared.Status.DeepCopy() // It is all that a kubelet changes.
	}
	err := s.syncMirrors(ctx, pods)
	for _, pod := range pods {
		switch {
		case pod.DeletionTimestamp != nil:
			err = errors.Join(err, s.client.RemovePod(ctx, pod))
		case !isMirror(pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed:
			err = errors.Join(err, s.report(ctx, pod, pods, s.run(ctx, pod)))
		}
	}
	for uid, w := range s.running {
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == uid }) {
			w.stop()
			delete(s.running, uid)
		}
	}
	return err
}

func isMirror(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] != "" }

// syncMirrors shows the static pods in the API.
func (s *session) syncMirrors(ctx context.Context, pods []*corev1.Pod) (err error) {
	stale := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !isMirror(pod) })
	for _, static := range s.containers.Pods() {
		mirror := static.Pod
		encoded, _ := mirror.Marshal() // it was just decoded
		hash := fmt.Sprintf("%x", sha256.Sum256(encoded))[:32]
		if i := slices.IndexFunc(stale, func(pod *corev1.Pod) bool { return pod.Annotations[corev1.MirrorPodAnnotationKey] == hash }); i >= 0 {
			var state *waiting
			if !static.Ready {
				state = &waiting{"ContainerCreating", errors.New("not serving yet")}
			}
			err = errors.Join(err, s.report(ctx, stale[i], pods, state))
			stale = slices.Delete(stale, i, i+1)
			continue
		}
		mirror.Name, mirror.Spec.NodeName = mirror.Name+"-"+s.node.Name, s.node.Name
		mirror.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: s.node.Name, UID: s.node.UID, Controller: ptr.To(true)}}
		mirror.Spec.Tolerations = append(mirror.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
		metav1.SetMetaDataAnnotation(&mirror.ObjectMeta, corev1.MirrorPodAnnotationKey, hash)
		err = errors.Join(err, kube.Wrote(s.client.Core.Pods(cmp.Or(mirror.Namespace, metav1.NamespaceDefault)).Create(ctx, mirror, metav1.CreateOptions{})))
	}
	for _, pod := range stale {
		err = errors.Join(err, s.client.RemovePod(ctx, pod))
	}
	return err
}

// run starts the pod if need be, and lets it do its work. It returns nil for a healthy pod.
func (s *session) run(ctx context.Context, pod *corev1.Pod) *waiting {
	if s.running[pod.UID] == nil {
		if !pod.Spec.HostNetwork && !s.networkReady() {
			return &waiting{"ContainerCreating", errors.New("network is not ready")}
		}
		if err := s.mountVolumes(ctx, pod); err != nil {
			return &waiting{"ContainerCreating", err}
		}
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if err := s.Pull(c.Image); err != nil {
				return &waiting{"ImagePullBackOff", err}
			}
		}
		s.running[pod.UID] = &workload{session: s, pod: pod}
	}
	if err := s.running[pod.UID].work(ctx); err != nil {
		return &waiting{crashing, err}
	}
	return nil
}

func (s *session) mountVolumes(ctx context.Context, pod *corev1.Pod) error {
	err := kube.PrepareHostPaths(s.FS, pod)
	for _, volume := range pod.Spec.Volumes {
		var missing error
		if source := volume.ConfigMap; source != nil && !ptr.Deref(source.Optional, false) {
			_, missing = s.client.Core.ConfigMaps(pod.Namespace).Get(ctx, source.Name, metav1.GetOptions{})
		}
		if source := volume.Secret; source != nil && !ptr.Deref(source.Optional, false) {
			_, missing = s.client.Core.Secrets(pod.Namespace).Get(ctx, source.SecretName, metav1.GetOptions{})
		}
		err = errors.Join(err, missing)
	}
	return err
}

// report writes the pod's status, if it has changed.
func (s *session) report(ctx context.Context, pod *corev1.Pod, neighbours []*corev1.Pod, state *waiting) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	before := pod.Status.DeepCopy()
	status := &pod.Status
	status.StartTime = cmp.Or(status.StartTime, ptr.To(metav1.Now()))
	status.HostIP, status.HostIPs = s.Address.String(), []corev1.HostIP{{IP: s.Address.String()}}
	ready, container := corev1.ConditionTrue, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}}
	if state != nil {
		ready, container = corev1.ConditionFalse, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: state.reason, Message: state.cause.Error()}}
		s.Console.Notef("pod "+pod.Name, "%s: %v", state.reason, state.cause)
		s.loop.Again()
	}
	if state == nil || state.reason == crashing {
		status.Phase = corev1.PodRunning
		if status.PodIP == "" {
			status.PodIP = s.podAddress(pod, neighbours)
		}
	}
	setCondition(status, corev1.PodInitialized, corev1.ConditionTrue)
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready)
	status.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: state == nil, State: container, RestartCount: s.restarts(status, state),
		})
	}
	if same(before, status) {
		return nil
	}
	return kube.Wrote(s.client.Core.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}))
}

// restarts grows while a pod crashes, up to a limit that ends the writes.
func (s *session) restarts(status *corev1.PodStatus, state *waiting) int32 {
	if state == nil || state.reason != crashing {
		return 0
	}
	ready := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	return int32(min(time.Since(status.Conditions[ready].LastTransitionTime.Time)/s.Scale(20*time.Second, 2*time.Second), 5))
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, value corev1.ConditionStatus) {
	condition := corev1.PodCondition{Type: kind, Status: value, LastTransitionTime: metav1.Now()}
	switch i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != value:
		status.Conditions[i] = condition
	}
}

// podAddress returns the first free address of the node's range, if it has one.
func (s *session) podAddress(pod *corev1.Pod, neighbours []*corev1.Pod) string {
	if pod.Spec.HostNetwork {
		return s.Address.String()
	}
	pods, _ := netip.ParsePrefix(s.node.Spec.PodCIDR)
	for ip := pods.Addr().Next().Next(); pods.Contains(ip); ip = ip.Next() {
		if !slices.ContainsFunc(neighbours, func(other *corev1.Pod) bool { return other.Status.PodIP == ip.String() }) {
			return ip.String()
		}
	}
	return ""
}
