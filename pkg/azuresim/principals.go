package azuresim

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/entra"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/identity"
)

// Principal is a service principal of the simulated tenant. It signs in with
// its ClientSecret, or with its FederatedToken as a client assertion.
type Principal struct {
	Name, ClientID, ClientSecret, FederatedToken string
	// ObjectID is what a role assignment names it by.
	ObjectID string
}

func exported(p entra.Principal) Principal {
	return Principal{Name: p.Name, ClientID: p.ClientID, ClientSecret: p.ClientSecret, FederatedToken: p.FederatedToken, ObjectID: p.ObjectID}
}

// TenantID returns the ID of the only tenant.
func (s *Simulator) TenantID() string { return s.tenant.ID }

// SubscriptionID returns the ID of the first subscription.
func (s *Simulator) SubscriptionID() string { return s.subscription }

// AddSubscription adds a subscription, and returns its ID. The operator and "someone else" own
// it, the operator unless LimitOperator was called.
func (s *Simulator) AddSubscription() string {
	id := uuid.NewString()
	s.cloud.Lock()
	defer s.cloud.Unlock()
	if len(s.cloud.Subscriptions()) == 0 {
		s.cloud.Grant(s.operator.ObjectID, arm.Grant{Role: arm.Owner, Scope: arm.Everywhere})
		s.cloud.Grant(s.someoneElse.ObjectID, arm.Grant{Role: arm.Owner, Scope: arm.Everywhere})
	}
	s.cloud.AddSubscription(id)
	return id
}

// Operator returns the principal named "operator", whose requests faults apply to.
func (s *Simulator) Operator() Principal { return exported(s.operator) }

// AddPrincipal adds a principal that is Owner of the given subscriptions and has no other rights.
func (s *Simulator) AddPrincipal(name string, subscriptions ...string) Principal {
	p := exported(s.tenant.Add(name))
	for _, id := range subscriptions {
		s.Assign(p, Role(arm.Owner), "/subscriptions/"+id)
	}
	return p
}

// Impersonate returns a principal that has a managed identity's role assignments, as they come and go, and no other rights.
// Azure has no such thing. It lets a program that runs on no VM, and so has no metadata service, sign in as that identity.
func (s *Simulator) Impersonate(name, principalID string) Principal {
	return exported(s.tenant.AddWithID(name, principalID))
}

// AddCertificate registers a new certificate for the principal, and returns it with its key, in PEM.
func (s *Simulator) AddCertificate(p Principal) ([]byte, error) {
	return s.tenant.AddCertificate(p.ClientID)
}

// Token returns a bearer token of the principal "someone else", valid for a year.
func (s *Simulator) Token() string { return s.tenant.Token(s.someoneElse, 365*24*time.Hour) }

// Role is a role definition. A * in an action stands for any text.
type Role struct {
	Name                string
	Actions, NotActions []string
}

// ReadRole reads a file in the format of `az role definition create`.
func ReadRole(path string) (Role, error) {
	var role Role
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &role)
	}
	if err != nil {
		return role, fmt.Errorf("reading the role definition %s: %w", path, err)
	}
	return role, nil
}

// Assign gives a principal a role at a scope: the ID of a subscription, a group or a resource.
func (s *Simulator) Assign(p Principal, role Role, scope string) {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	s.cloud.Grant(p.ObjectID, arm.Grant{Role: arm.Role(role), Scope: scope})
}

// DefineRole creates a custom role that can be assigned in every subscription, or updates
// the one of its name. It returns the role's GUID.
func (s *Simulator) DefineRole(role Role) string {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	return s.roles.Define(arm.Role(role))
}

// DeleteRole deletes the role of a name, which must not be assigned.
func (s *Simulator) DeleteRole(name string) {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	delete(s.roles, s.roles.Named(name))
}

// LimitOperator leaves the operator nothing but the role, in every subscription, later ones too.
func (s *Simulator) LimitOperator(role Role) { s.limitOperator(role, nil) }

// LimitOperatorIf is LimitOperator with a condition, as `az role assignment create --condition` takes it.
func (s *Simulator) LimitOperatorIf(role Role, condition string) error {
	parsed, err := identity.ParseCondition(condition)
	if err == nil {
		s.limitOperator(role, parsed)
	}
	return err
}

func (s *Simulator) limitOperator(role Role, condition arm.Condition) {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	s.cloud.Revoke(s.operator.ObjectID)
	s.cloud.Grant(s.operator.ObjectID, arm.Grant{Role: arm.Role(role), Scope: arm.Everywhere, Condition: condition})
}
