package controllers

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
)

const (
	gracePeriod = 50 * time.Second
	// shortestGrace lets a kubelet restart, or find another API server.
	shortestGrace = 3 * time.Second
)

// tendNodes marks silent nodes, keeps taints and pod ranges, and removes the pods of nodes that are gone.
func (m *manager) tendNodes(ctx context.Context, nodes []*corev1.Node, pods []*corev1.Pod) (err error) {
	m.allocatePodRanges(nodes)
	for i, node := range nodes {
		if m.isSilent(node) && kube.Readiness(node) != corev1.ConditionUnknown {
			err = errors.Join(err, m.markUnknown(ctx, node.DeepCopy(), pods))
			continue
		}
		node = withOwnTaints(node)
		nodes[i] = node // Pods are placed by the new taints.
		changed := taintByCondition(node)
		if pods := m.podRanges[node.UID]; len(pods) > 0 && node.Spec.PodCIDR == "" {
			node.Spec.PodCIDR, node.Spec.PodCIDRs, changed = pods[0], pods, true
		}
		if changed {
			err = errors.Join(err, kube.Wrote(m.client.Core.Nodes().Update(ctx, node, metav1.UpdateOptions{})))
		}
	}
	for _, pod := range pods {
		if name := pod.Spec.NodeName; name != "" && !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Name == name }) {
			err = errors.Join(err, m.removeOrphan(ctx, pod))
		}
	}
	return err
}

// withOwnTaints returns a copy of a shared node, in which the taints may be changed.
func withOwnTaints(node *corev1.Node) *corev1.Node {
	own := *node
	own.Spec.Taints = slices.Clone(node.Spec.Taints)
	return &own
}

// removeOrphan asks the API first, since news of a pod can outrun that of its node.
func (m *manager) removeOrphan(ctx context.Context, pod *corev1.Pod) error {
	if _, err := m.client.Core.Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return m.client.RemovePod(ctx, pod)
}

func (m *manager) isSilent(node *corev1.Node) bool {
	if m.Registry.Filled(kube.KubeletOf(string(node.UID))) {
		delete(m.silentSince, node.UID)
		return false
	}
	if m.silentSince[node.UID].IsZero() {
		m.silentSince[node.UID] = time.Now()
	}
	silent := time.Since(m.silentSince[node.UID]) > m.Machine.Scale(gracePeriod, shortestGrace)
	if !silent {
		m.loop.Again()
	}
	return silent
}

func (m *manager) markUnknown(ctx context.Context, node *corev1.Node, pods []*corev1.Pod) error {
	for i := range node.Status.Conditions {
		c := &node.Status.Conditions[i]
		c.Status, c.Reason, c.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
		c.LastTransitionTime = metav1.Now()
	}
	err := kube.Wrote(m.client.Core.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{}))
	for _, pod := range pods {
		if pod.Spec.NodeName == node.Name && kube.PodReady(pod) {
			ready := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
			pod = pod.DeepCopy()
			pod.Status.Conditions[ready].Status = corev1.ConditionFalse
			err = errors.Join(err, kube.Wrote(m.client.Core.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})))
		}
	}
	return err
}

func taintByCondition(node *corev1.Node) (changed bool) {
	set := func(key string, effect corev1.TaintEffect, wanted bool) {
		changed = kube.SetTaint(node, corev1.Taint{Key: key, Effect: effect}, wanted) || changed
	}
	ready := kube.Readiness(node)
	set(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	set(corev1.TaintNodeNotReady, corev1.TaintEffectNoSchedule, ready == corev1.ConditionFalse)
	set(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule, ready == corev1.ConditionUnknown)
	set(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, ready == corev1.ConditionUnknown)
	return changed
}

// allocatePodRanges remembers its choices, since the next pass may not see them on the nodes yet.
func (m *manager) allocatePodRanges(nodes []*corev1.Node) {
	ranges := map[types.UID][]string{}
	for _, node := range nodes {
		if ranges[node.UID] = node.Spec.PodCIDRs; len(node.Spec.PodCIDRs) == 0 {
			ranges[node.UID] = m.podRanges[node.UID]
		}
	}
	m.podRanges = ranges
	if m.Flags.Get("allocate-node-cidrs") != "true" {
		return
	}
	for i, text := range m.Flags.List("cluster-cidr") {
		cluster, _ := netip.ParsePrefix(text) // without one, nothing is free
		free := withoutRanges(cluster, ranges)
		for _, node := range nodes {
			if len(ranges[node.UID]) != i {
				continue
			}
			if next, rest, ok := free.RemoveFreePrefix(m.nodeMask(cluster)); ok {
				ranges[node.UID], free = append(slices.Clip(ranges[node.UID]), next.String()), rest
			}
		}
	}
}

func withoutRanges(cluster netip.Prefix, taken map[types.UID][]string) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddPrefix(cluster)
	for _, ranges := range taken {
		for _, text := range ranges {
			if prefix, err := netip.ParsePrefix(text); err == nil {
				builder.RemovePrefix(prefix)
			}
		}
	}
	free, _ := builder.IPSet()
	return free
}

func (m *manager) nodeMask(cluster netip.Prefix) uint8 {
	flag, byDefault := "node-cidr-mask-size-ipv4", "24"
	if cluster.Addr().Is6() {
		flag, byDefault = "node-cidr-mask-size-ipv6", "64"
	}
	bits, _ := strconv.ParseUint(cmp.Or(m.Flags.Get("node-cidr-mask-size"), m.Flags.Get(flag), byDefault), 10, 8)
	return uint8(bits)
}

// schedule binds each waiting pod to the emptiest node that its selectors and tolerations allow.
func (m *manager) schedule(ctx context.Context, nodes []*corev1.Node, pods []*corev1.Pod) (err error) {
	load := map[string]int{}
	for _, pod := range pods {
		load[pod.Spec.NodeName]++
	}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" || pod.Spec.SchedulerName != corev1.DefaultSchedulerName || len(pod.Spec.SchedulingGates) > 0 {
			continue
		}
		fitting := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !kube.Fits(pod, node) })
		if len(fitting) == 0 {
			continue
		}
		node := slices.MinFunc(fitting, func(a, b *corev1.Node) int { return load[a.Name] - load[b.Name] })
		load[node.Name]++
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Name: node.Name}}
		err = errors.Join(err, kube.IgnoreStale(m.client.Core.Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{})))
	}
	return err
}
