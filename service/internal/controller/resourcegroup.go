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
	"github.com/azure-operator/azure-operator/service/internal/resource/group"
	"github.com/azure-operator/azure-operator/service/internal/resource/placement"
)

// ResourceGroup returns the controller of ResourceGroups.
func (s *Set) ResourceGroup() reconcile.Reconciler {
	return newController(s, []chain.Resource[*pass.Group]{
		placement.New[*pass.Group](s.deps),
		group.Standalone(),
		dependents.Group(s.deps),
	}, s.beginResourceGroup, func(obj *azurev1.ResourceGroup, p *pass.Group, outcome chain.Outcome) {
		reportProvisioning(obj, &obj.Status, p.ID, outcome)
	})
}

func (s *Set) watchResourceGroups(mgr manager.Manager) *builder.Builder {
	parent := s.named(&azurev1.ResourceGroup{}, byGroup)
	return s.watch(mgr, &azurev1.ResourceGroup{}).
		Watches(&azurev1.MySQLServer{}, parent, builder.WithPredicates(deleted)).
		Watches(&azurev1.MySQLFirewallRule{}, parent, builder.WithPredicates(deleted))
}

func (s *Set) beginResourceGroup(_ context.Context, obj *azurev1.ResourceGroup) (*pass.Group, error) {
	p := &pass.Group{Base: pass.Base{Object: obj}}
	if begun, err := s.beginWithoutSpec(&p.Base); begun {
		return p, err
	}
	at, err := model.NewResourceGroup(s.deps.Settings, obj)
	if err != nil {
		return p, pass.Invalid(err)
	}
	s.place(&p.Base, at)
	return p, nil
}
