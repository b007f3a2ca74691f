package controller

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// expiryWarning leaves time for a rotation that has one maintenance window a week.
const expiryWarning = 180 * 24 * time.Hour

func reportAuthorities(p *scope.Masters) {
	rotation, known := p.Rotation.Lookup()
	if !known {
		return
	}
	switch {
	case rotation.UnderWay:
		putCondition(p.Object, metav1.Condition{Type: scope.ConditionRotating, Status: metav1.ConditionTrue, Reason: string(rotation.Step.Phase())})
	case rotation.Step > 0:
		putCondition(p.Object, metav1.Condition{
			Type: scope.ConditionRotating, Status: metav1.ConditionFalse, Reason: "Rotated", Message: "all are newer than " + rotation.Requested.Format(time.RFC3339),
		})
	}
	if expires, _ := p.AuthoritiesExpire.Lookup(); expires.Sub(p.Began) < expiryWarning {
		putCondition(p.Object, metav1.Condition{
			Type: scope.ConditionAuthoritiesValid, Status: metav1.ConditionFalse, Reason: "Expiring",
			Message: fmt.Sprintf("a certificate authority expires on %s, and the cluster would stop working: run `azure-operator rotate %s -n %s`",
				expires.UTC().Format(time.DateOnly), p.Placement.Cluster, p.Object.GetNamespace()),
		})
	} else {
		removeConditions(p.Object, scope.ConditionAuthoritiesValid)
	}
}
