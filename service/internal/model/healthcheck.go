package model

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// KindHealthCheck is the kind that replaces the default repair settings.
const KindHealthCheck = "MachineHealthCheck"

var healthCheckFields = []string{
	"clusterName", "selector", "checks.nodeStartupTimeoutSeconds", "checks.unhealthyNodeConditions", "remediation.triggerIf",
}

// HealthCheck is what a MachineHealthCheck asks for.
type HealthCheck struct {
	Name     string
	Selector labels.Selector
	// StartupTimeout is how long a machine may take to join. Zero means for ever.
	StartupTimeout time.Duration
	Conditions     []clusterv1.UnhealthyNodeCondition

	// Remediation goes on while the number of unhealthy machines is from least to most.
	least int
	most  intstr.IntOrString
}

// NewHealthCheck reads a MachineHealthCheck. Its error is an *InvalidError.
func NewHealthCheck(obj *clusterv1.MachineHealthCheck) (HealthCheck, error) {
	const defaultStartupSeconds = 600
	var p validator
	spec := obj.Spec
	refuseUnsupported(&p, KindHealthCheck, &spec)
	trigger, path := spec.Remediation.TriggerIf, specPath.Child("remediation", "triggerIf")
	c := HealthCheck{
		Name: obj.Name, Selector: p.selector(specPath.Child("selector"), spec.Selector), Conditions: spec.Checks.UnhealthyNodeConditions,
		StartupTimeout: time.Duration(ptr.Deref(spec.Checks.NodeStartupTimeoutSeconds, defaultStartupSeconds)) * time.Second,
		most:           intstr.FromString("100%"),
	}
	if c.StartupTimeout != 0 && c.StartupTimeout < 30*time.Second {
		p.add(specPath.Child("checks", "nodeStartupTimeoutSeconds"), "no machine joins that soon: give at least 30, or 0 for no limit")
	}
	if most := trigger.UnhealthyLessThanOrEqualTo; most != nil {
		p.share(path.Child("unhealthyLessThanOrEqualTo"), most.String(), 0, false)
		c.most = intstr.Parse(strings.Join(strings.Fields(most.String()), ""))
	}
	if trigger.UnhealthyInRange != "" {
		var most int
		if _, err := fmt.Sscanf(trigger.UnhealthyInRange, "[%d-%d]", &c.least, &most); err != nil || most < c.least {
			p.add(path.Child("unhealthyInRange"), "%q is not a range: write one such as [1-3]", trigger.UnhealthyInRange)
		}
		c.most = intstr.FromInt(most)
	}
	return c, p.err()
}

// Allows reports whether remediation goes on with so many of the selected machines unhealthy, and how many more may become so.
func (c HealthCheck) Allows(unhealthy, selected int) (allowed bool, spare int) {
	most, _ := intstr.GetScaledValueFromIntOrPercent(&c.most, selected, false) // NewHealthCheck has checked it.
	if unhealthy < c.least || unhealthy > most {
		return false, 0
	}
	return true, most - unhealthy
}

// Health is what MachineHealthChecks say of one machine.
type Health struct {
	// Checked is false if none selects it.
	Checked bool
	// Finding says what is wrong with it, as in "has not joined". It is empty for a healthy machine.
	Finding string
	// Blocked says why an unhealthy machine may not be remediated, if it may not.
	Blocked string
	// Recheck is when a timeout that is running will have passed.
	Recheck time.Duration
}

func (p *validator) selector(path *field.Path, selector metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		p.add(path, "%v", err)
		return labels.Nothing()
	}
	return parsed
}
