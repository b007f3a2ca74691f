package model

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Annotations of an AzureMachinePool or a MachineDeployment that steer its repair.
const (
	RepairAnnotation          = Prefix + "repair"
	JoinTimeoutAnnotation     = Prefix + "join-timeout"
	NotReadyTimeoutAnnotation = Prefix + "not-ready-timeout"
	MaxUnhealthyAnnotation    = Prefix + "max-unhealthy"
)

// Strategy says when outdated machines are replaced, and how many at a time.
type Strategy struct {
	// Surge is how many machines may exist beyond the replicas, and Unavailable
	// how many fewer may be Ready. They are never both zero.
	Surge, Unavailable int
	DeletePolicy       DeletePolicy
	// After, once it has come, makes the machines outdated that are older.
	After time.Time
	// OnDelete leaves outdated machines until someone deletes them, and Paused until the pause ends.
	OnDelete, Paused bool
}

// DeletePolicy says which of otherwise equal machines go first.
type DeletePolicy = expv1.AzureMachinePoolDeletePolicyType

// The delete policies.
const (
	OldestFirst = expv1.OldestDeletePolicyType
	NewestFirst = expv1.NewestDeletePolicyType
	AnyFirst    = expv1.RandomDeletePolicyType
)

// Repair says when a broken machine is replaced.
type Repair struct {
	Enabled                      bool
	JoinTimeout, NotReadyTimeout time.Duration
	// MaxUnhealthy is the most unhealthy machines with which repair goes on.
	MaxUnhealthy int
	// UsersAddOns says that the user installs an add-on, which no new machine would bring.
	UsersAddOns bool
}

// strategy rounds percentages as a Deployment does.
func (p *validator) strategy(m *NodeGroup, path *field.Path, u expv1.MachineRollingUpdateDeployment) {
	s := &m.Strategy
	surge, unavailable := ptr.Deref(u.MaxSurge, intstr.FromInt32(1)), ptr.Deref(u.MaxUnavailable, intstr.FromInt32(0))
	s.Surge = min(p.share(path.Child("maxSurge"), surge.String(), m.Replicas, true), max(m.Replicas, 1))
	s.Unavailable = p.share(path.Child("maxUnavailable"), unavailable.String(), m.Replicas, false)
	s.DeletePolicy = cmp.Or(oneOf(p, path.Child("deletePolicy"), string(u.DeletePolicy), OldestFirst, NewestFirst, AnyFirst), OldestFirst)
	zero := func(v intstr.IntOrString) bool { return strings.Trim(v.String(), "0% ") == "" }
	switch {
	case zero(surge) && zero(unavailable):
		p.add(path, "no machine can be replaced while maxSurge and maxUnavailable are both 0: raise one")
	case zero(surge):
		s.Unavailable = max(s.Unavailable, 1)
	default:
		s.Surge = max(s.Surge, 1)
	}
}

// share reads a number, or a percentage of total.
func (p *validator) share(path *field.Path, text string, total int, roundUp bool) int {
	value := intstr.Parse(strings.Join(strings.Fields(text), ""))
	n, err := intstr.GetScaledValueFromIntOrPercent(&value, total, roundUp)
	if err != nil || strings.HasPrefix(value.String(), "-") {
		p.add(path, "%q is not a number of machines: write one such as 2 or 25%%", text)
	}
	return n
}

func (p *validator) repair(annotations map[string]string, replicas int) Repair {
	most := cmp.Or(annotations[MaxUnhealthyAnnotation], "40%")
	return Repair{
		Enabled:         p.switchedOn(annotations, RepairAnnotation, true),
		JoinTimeout:     p.timeout(annotations, JoinTimeoutAnnotation, 20*time.Minute),
		NotReadyTimeout: p.timeout(annotations, NotReadyTimeoutAnnotation, 10*time.Minute),
		MaxUnhealthy:    max(1, p.share(annotationPath.Key(MaxUnhealthyAnnotation), most, replicas, false)),
	}
}

func (p *validator) timeout(annotations map[string]string, key string, fallback time.Duration) time.Duration {
	value, set := annotations[key]
	if !set {
		return fallback
	}
	d, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(value)))
	if err != nil || d <= 0 {
		p.add(annotationPath.Key(key), "%q is not a duration: write one such as 15m", value)
	}
	return d
}

func autoscaled(pool *clusterv1.MachinePool) bool {
	manager, set := pool.Annotations[clusterv1.ReplicasManagedByAnnotation]
	return set && !strings.EqualFold(strings.TrimSpace(manager), "false")
}

// autoscalerTags returns the tags by which the cluster autoscaler discovers a scale set and its bounds.
func (p *validator) autoscalerTags(pool *clusterv1.MachinePool) Tags {
	if !autoscaled(pool) {
		return nil
	}
	tags := Tags{"cluster-autoscaler-enabled": "true", "cluster-autoscaler-name": pool.Spec.ClusterName}
	least := 0
	for _, bound := range []struct{ tag, annotation string }{
		{"min", clusterv1.AutoscalerMinSizeAnnotation}, {"max", clusterv1.AutoscalerMaxSizeAnnotation},
	} {
		value, set := pool.Annotations[bound.annotation]
		if !set {
			continue
		}
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || n < least {
			p.add(annotationPath.Key(bound.annotation), "%q is not a number of machines from %d up", value, least)
		}
		tags[bound.tag], least = strconv.Itoa(n), max(n, 0)
	}
	return tags
}
