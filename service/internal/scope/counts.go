package scope

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Counts are how many machines exist, have a Ready node, and are as specified.
type Counts struct {
	Existing, Ready, UpToDate int32
	// LackingAddOn counts the masters that serve the API, and are not Ready only for want of an add-on.
	LackingAddOn int32
}

// ReasonLacksAddOn is that of such a master's condition.
const ReasonLacksAddOn = "WaitingForAddOn"

// HasQuorum reports whether most masters serve the API. One beyond those that are wanted is joining or leaving, and is not missed.
func (c Counts) HasQuorum(wanted int32) bool {
	return c.Ready+c.LackingAddOn > min(c.Existing, wanted)/2
}

// MasterConditions returns the types of the two conditions that describe the
// i-th master. An AzureMachine's status has no other place for several machines.
func MasterConditions(i int) (ready, upToDate string) {
	return fmt.Sprintf("Master%dReady", i), fmt.Sprintf("Master%dUpToDate", i)
}

// CountMasters reads an AzureMachine's conditions.
func CountMasters(obj *infrav1.AzureMachine) (c Counts) {
	conditions := ConditionsOf(obj).GetConditions()
	for i := range model.MasterIndexes {
		ready, upToDate := MasterConditions(i)
		found := meta.FindStatusCondition(conditions, ready)
		if found == nil {
			continue
		}
		c.Add(meta.IsStatusConditionTrue(conditions, ready), meta.IsStatusConditionTrue(conditions, upToDate))
		if found.Reason == ReasonLacksAddOn {
			c.LackingAddOn++
		}
	}
	return c
}

// Add counts one more machine.
func (c *Counts) Add(ready, upToDate bool) {
	c.Existing++
	if ready {
		c.Ready++
	}
	if upToDate {
		c.UpToDate++
	}
}
