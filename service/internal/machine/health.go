package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

// Target is a machine whose health is to be checked. The cluster's API must have answered.
type Target struct {
	*Machine

	// Node is zero if the machine has not joined.
	Node workload.Node
}

// HealthCheck is a MachineHealthCheck, with the machines that it selects among those of other objects.
type HealthCheck struct {
	model.HealthCheck

	Others, UnhealthyOthers int
}

// HealthChecks returns the cluster's valid MachineHealthChecks. What is wrong with one is in its own status.
func (c Client) HealthChecks(ctx context.Context) (checks []HealthCheck, err error) {
	manager, cluster := c.base.Object, c.base.Placement.Cluster
	var list clusterv1.MachineHealthCheckList
	if err := c.deps.Client.List(ctx, &list, client.InNamespace(manager.GetNamespace()), client.MatchingFields{ByCluster: cluster}); err != nil {
		return nil, microerror.Mask(err)
	}
	for i := range list.Items {
		spec, invalid := model.NewHealthCheck(&list.Items[i])
		if invalid != nil {
			continue
		}
		selected, err := Selected(ctx, c.deps.Client, c.base.ClusterKey(), spec)
		if err != nil {
			return nil, err
		}
		others := slices.DeleteFunc(selected, func(m clusterv1.Machine) bool {
			return m.Labels[KindLabel] == scope.Kind(manager) && m.Labels[NameLabel] == manager.GetName()
		})
		checks = append(checks, HealthCheck{HealthCheck: spec, Others: len(others), UnhealthyOthers: CountUnhealthy(others)})
		if _, paused := list.Items[i].Annotations[clusterv1.PausedAnnotation]; paused {
			checks[len(checks)-1].HealthCheck = model.HealthCheck{Name: spec.Name, Selector: spec.Selector}
		}
	}
	slices.SortFunc(checks, func(a, b HealthCheck) int { return strings.Compare(a.Name, b.Name) })
	return checks, nil
}

// Selected returns the cluster's Machines that a MachineHealthCheck selects. They are the cache's own: do not change them.
func Selected(ctx context.Context, cache client.Reader, cluster client.ObjectKey, check model.HealthCheck) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := cache.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return !check.Selector.Matches(labels.Set(m.Labels)) }), microerror.Mask(err)
}

// CountUnhealthy counts the Machines that have failed a health check.
func CountUnhealthy(machines []clusterv1.Machine) (n int) {
	for i := range machines {
		if meta.IsStatusConditionFalse(machines[i].Status.Conditions, clusterv1.MachineHealthCheckSucceededCondition) {
			n++
		}
	}
	return n
}

// CheckHealth returns the health of each target, in their order. A machine that several checks select is
// unhealthy if one says so, and may be remediated if one of those allows it.
func CheckHealth(checks []HealthCheck, targets []Target, now time.Time) []model.Health {
	healths := make([]model.Health, len(targets))
	for _, check := range checks {
		selected, findings := check.Others, map[int]string{}
		for i, target := range targets {
			if !check.Selector.Matches(labels.Set(target.Labels)) {
				continue
			}
			finding, recheck := examine(check.HealthCheck, target, now)
			selected, healths[i].Checked, healths[i].Recheck = selected+1, true, sooner(healths[i].Recheck, recheck)
			if finding != "" {
				findings[i] = finding
			}
		}
		var blocked string
		unhealthy := check.UnhealthyOthers + len(findings)
		if allowed, _ := check.Allows(unhealthy, selected); !allowed {
			blocked = fmt.Sprintf("%d of the %d machines that the MachineHealthCheck %s selects are unhealthy, which is outside its remediation.triggerIf",
				unhealthy, selected, check.Name)
		}
		for i, finding := range findings {
			if healths[i].Finding == "" || blocked == "" {
				healths[i].Finding, healths[i].Blocked = finding, blocked
			}
		}
	}
	return healths
}

// examine returns what one check finds wrong with a machine, or else when it may.
func examine(check model.HealthCheck, t Target, now time.Time) (finding string, recheck time.Duration) {
	passed := func(since time.Time, timeout time.Duration) bool {
		left := since.Add(timeout).Sub(now)
		recheck = sooner(recheck, max(left, 0))
		return left <= 0
	}
	if _, asked := t.Annotations[clusterv1.RemediateMachineAnnotation]; asked {
		return "has the annotation " + clusterv1.RemediateMachineAnnotation, 0
	}
	if t.Node.Name == "" && check.StartupTimeout > 0 && passed(cmp.Or(t.Record.UnreadySince, now), check.StartupTimeout) {
		return fmt.Sprintf("has had no node for %s", check.StartupTimeout), 0
	}
	for _, rule := range check.Conditions {
		timeout := time.Duration(ptr.Deref(rule.TimeoutSeconds, 0)) * time.Second
		for _, c := range t.Node.Conditions {
			if c.Type == rule.Type && c.Status == rule.Status && passed(c.Since, timeout) {
				return fmt.Sprintf("has had the node condition %s=%s for %s", c.Type, c.Status, timeout), 0
			}
		}
	}
	return "", recheck
}

// sooner returns the shorter of two delays, of which zero means never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// SkipsRemediation reports whether the user has exempted the machine from repair, by default rules too.
func (m *Machine) SkipsRemediation() bool {
	_, skip := m.Annotations[clusterv1.MachineSkipRemediationAnnotation]
	_, paused := m.Annotations[clusterv1.PausedAnnotation]
	return skip || paused
}
