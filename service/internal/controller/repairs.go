package controller

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// conditionApplied holds from when an object is Ready until something else is
// asked of it. Its message is the intent. So a write to Azure while it holds is
// a repair, also after a restart, and whichever manifest a setting comes from.
const conditionApplied = "Applied"

// specHash is a digest of what is asked of an object.
type specHash string

// hashOf digests a model, which must hold no pointers, and no unexported ranges, which print one.
func hashOf[M any](m M) specHash {
	return specHash(fmt.Sprintf("spec %.8x", sha256.Sum256(fmt.Appendf(nil, "%+v", m))))
}

func applied(obj client.Object, i specHash) bool {
	c := meta.FindStatusCondition(scope.ConditionsOf(obj).GetConditions(), conditionApplied)
	return c != nil && specHash(c.Message) == i
}

// reportApplied keeps the condition Applied.
func reportApplied(obj client.Object, i specHash, outcome chain.Outcome) {
	if outcome.State == chain.StateDone {
		conditions := scope.ConditionsOf(obj).GetConditions()
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type: conditionApplied, Status: metav1.ConditionTrue, Reason: conditionApplied, Message: string(i),
		})
		scope.ConditionsOf(obj).SetConditions(conditions)
	} else if !applied(obj, i) {
		removeConditions(obj, conditionApplied)
	}
}

// announceRepairs returns an observer that emits an event for each write that the intent does not explain.
func (r *common) announceRepairs(obj client.Object, i specHash) func(azure.Write) {
	return func(w azure.Write) {
		if !applied(obj, i) {
			return
		}
		what := "was in the way, and is deleted"
		switch {
		case w.Verb == "create":
			what = "was missing in Azure, and is made again"
		case len(w.Fields) > 0:
			what = "was changed in Azure, and is set back in " + scope.Some(w.Fields)
		case w.Verb != "delete":
			what = "had failed in Azure, and is written again"
		}
		// Events that differ in their note alone are merged, so the action names the resource too.
		r.deps.Events.Eventf(obj, nil, corev1.EventTypeWarning, string(reason.Repaired), w.Verb+" "+w.ID.Name(), "%s %s", w.ID.Describe(), what)
	}
}
