package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/pass"
	"github.com/azure-operator/azure-operator/service/internal/resource/dependents"
	"github.com/azure-operator/azure-operator/service/internal/resource/mysql"
	"github.com/azure-operator/azure-operator/service/internal/resource/ownerreference"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
)

// MySQLServer returns the controller of MySQLServers.
func (s *Set) MySQLServer() reconcile.Reconciler {
	return newController(s, []chain.Resource[*pass.Server]{
		ownerreference.Parent[*pass.Server](s.deps),
		placement.New[*pass.Server](s.deps),
		mysql.Server(s.deps),
		dependents.Server(s.deps),
	}, s.beginMySQLServer, func(obj *azurev1.MySQLServer, p *pass.Server, outcome chain.Outcome) {
		reportIntent(obj, intentOf(p.Spec), outcome)
		reportProvisioning(obj, &obj.Status, p.ID, outcome)
	})
}

func (s *Set) watchMySQLServers(mgr manager.Manager) *builder.Builder {
	return s.watch(mgr, &azurev1.MySQLServer{}).
		Watches(&azurev1.ResourceGroup{}, s.related(&azurev1.MySQLServerList{}, byGroup), builder.WithPredicates(readinessChanged)).
		Watches(&azurev1.MySQLFirewallRule{}, s.named(&azurev1.MySQLServer{}, byServer), builder.WithPredicates(deleted))
}

func (s *Set) beginMySQLServer(_ context.Context, obj *azurev1.MySQLServer) (p *pass.Server, err error) {
	p = &pass.Server{Base: pass.Base{Object: obj}}
	if begun, err := s.beginWithoutSpec(&p.Base); begun {
		return p, err
	}
	if p.Spec, err = model.NewServer(s.deps.Settings, obj); err != nil {
		return p, pass.Invalid(err)
	}
	intent := intentOf(p.Spec)
	s.placeFor(&p.Base, p.Spec.Placement, intent, s.announceRepairs(obj, intent))
	return p, nil
}
