package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/mysql"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// mysqlDatabaseReconciler reconciles MySQLDatabases.
type mysqlDatabaseReconciler struct{ *common }

func (r mysqlDatabaseReconciler) controller() reconcile.Reconciler {
	return newController(r.common, []chain.Resource[*scope.Database]{
		ownerreference.Parent[*scope.Database](r.deps),
		placement.New[*scope.Database](r.deps),
		mysql.Database(r.deps),
		dependents.Database(r.deps),
	}, r.begin, func(obj *azurev1.MySQLDatabase, p *scope.Database, outcome chain.Outcome) {
		reportProvisioning(obj, &obj.Status, p.ID, outcome)
	})
}

func (r mysqlDatabaseReconciler) watches(mgr manager.Manager) *builder.Builder {
	list := &azurev1.MySQLDatabaseList{}
	return r.watch(mgr, &azurev1.MySQLDatabase{}).
		Watches(&azurev1.ResourceGroup{}, r.related(list, byGroup), builder.WithPredicates(beyondStatus)).
		Watches(&azurev1.MySQLServer{}, r.related(list, byServer), builder.WithPredicates(readinessChanged))
}

func (r mysqlDatabaseReconciler) begin(ctx context.Context, obj *azurev1.MySQLDatabase) (*scope.Database, error) {
	p := &scope.Database{Base: scope.Base{Object: obj}}
	if begun, err := r.beginWithoutSpec(ctx, &p.Base); begun {
		return p, err
	}
	at, err := model.NewDatabase(r.deps.Settings, obj)
	if err != nil {
		return p, scope.Invalid(err)
	}
	r.placeFor(&p.Base, at, hashOf(at.Server()), func(azure.Write) {})
	return p, nil
}
