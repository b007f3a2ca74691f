package controller

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/group"
	"github.com/azure-operator/azure-operator/service/internal/resource/mysql"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// mysqlServerReconciler reconciles MySQLServers.
type mysqlServerReconciler struct{ *common }

func (r mysqlServerReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Server]{
		ownerreference.Parent[*scope.Server](r.deps),
		placement.New[*scope.Server](r.deps),
		group.Released(r.deps),
		dependents.ServerRules(r.deps),
		mysql.Server(r.deps),
		dependents.Server(r.deps),
	}, r.begin, func(obj *azurev1.MySQLServer, p *scope.Server, outcome chain.Outcome) {
		reportProvisioning(obj, &obj.Status, p.ID, outcome)
	})
}

func (r mysqlServerReconciler) watches(mgr manager.Manager) *builder.Builder {
	return r.watch(mgr, &azurev1.MySQLServer{}).
		Watches(&azurev1.ResourceGroup{}, r.related(&azurev1.MySQLServerList{}, byGroup), builder.WithPredicates(readinessChanged)).
		Watches(&azurev1.MySQLDatabase{}, r.named(&azurev1.MySQLServer{}, byServer), builder.WithPredicates(annotationChanged(model.DeletionPolicyAnnotation))).
		Watches(&azurev1.MySQLFirewallRule{}, r.named(&azurev1.MySQLServer{}, byServer), builder.WithPredicates(deleted, r.lastRule()))
}

// lastRule passes a rule whose server has no other that is being deleted. A server waits for them all.
func (r mysqlServerReconciler) lastRule() predicate.Predicate {
	return predicate.NewPredicateFuncs(func(rule client.Object) bool {
		var others azurev1.MySQLFirewallRuleList
		err := r.deps.Client.List(context.Background(), &others,
			client.InNamespace(rule.GetNamespace()), client.MatchingFields{byServer.name: byServer.value(rule)}, client.UnsafeDisableDeepCopy)
		return err != nil || !slices.ContainsFunc(others.Items, func(other azurev1.MySQLFirewallRule) bool { return other.DeletionTimestamp != nil })
	})
}

func (r mysqlServerReconciler) begin(ctx context.Context, obj *azurev1.MySQLServer) (p *scope.Server, err error) {
	p = &scope.Server{Base: scope.Base{Object: obj}}
	if begun, err := r.beginWithoutSpec(ctx, &p.Base); begun {
		return p, err
	}
	if p.Spec, err = model.NewServer(r.deps.Settings, obj); err != nil {
		return p, scope.Invalid(err)
	}
	r.placeFor(&p.Base, p.Spec.Placement, hashOf(p.Spec), r.announceRepairs(&p.Base))
	return p, nil
}
