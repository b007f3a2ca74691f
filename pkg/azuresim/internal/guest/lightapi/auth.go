package lightapi

import (
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
	"k8s.io/cluster-bootstrap/util/secrets"
)

const anonymous = "system:anonymous"

type user struct {
	name   string
	groups []string
}

func authenticated(name string, groups ...string) user {
	return user{name, slices.Concat(groups, []string{"system:authenticated"})}
}

func (s *Server) authenticate(r *http.Request) (user, error) {
	token, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	certificates := r.TLS.PeerCertificates
	if len(certificates) > 0 && s.trusts(certificates[0]) {
		return authenticated(certificates[0].Subject.CommonName, certificates[0].Subject.Organization...), nil
	}
	if !hasToken && len(certificates) == 0 {
		return user{anonymous, []string{"system:unauthenticated"}}, nil
	}
	for _, holder := range []func(string) (user, bool){s.bootstrapper, s.serviceAccount} {
		if u, ok := holder(token); ok {
			return u, nil
		}
	}
	return user{}, apierrors.NewUnauthorized("Unauthorized")
}

func (s *Server) trusts(certificate *x509.Certificate) bool {
	digest := sha256.Sum256(certificate.Raw)
	if !s.verified[digest] {
		if _, err := certificate.Verify(x509.VerifyOptions{Roots: s.clientCAs, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
			return false
		}
		s.verified[digest] = true
	}
	return time.Now().Before(certificate.NotAfter)
}

func (s *Server) bootstrapper(token string) (user, bool) {
	id, password, _ := strings.Cut(token, ".")
	secret, _ := s.store.Get("secrets", metav1.NamespaceSystem, tokenutil.BootstrapTokenSecretName(id)).(*corev1.Secret)
	if secret == nil || !tokenutil.IsValidBootstrapToken(token) || secret.Type != tokenapi.SecretTypeBootstrapToken {
		return user{}, false
	}
	field := func(key string) string { return secrets.GetData(secret, key) }
	groups, err := secrets.GetGroups(secret)
	return authenticated(tokenapi.BootstrapUserPrefix+id, groups...), err == nil && !secrets.HasExpired(secret, time.Now()) &&
		field(tokenapi.BootstrapTokenIDKey) == id && field(tokenapi.BootstrapTokenSecretKey) == password &&
		field(tokenapi.BootstrapTokenUsageAuthentication) == "true"
}

func accountName(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func (s *Server) authorize(q *request) error {
	action := authorizationv1.ResourceAttributes{
		Verb: q.verb, Group: q.kind.Group, Resource: q.kind.resource.Resource, Subresource: q.subresource, Namespace: q.namespace, Name: q.name,
	}
	if s.allows(q.user, action) {
		return nil
	}
	return apierrors.NewForbidden(q.kind.resource, q.name,
		fmt.Errorf("User %q cannot %s resource %q in API group %q", q.user.name, q.verb, path.Join(action.Resource, q.subresource), action.Group)) //nolint:staticcheck // These are Kubernetes' words.
}

// allows evaluates RBAC. There is no node authorizer: a kubelet may do anything.
func (s *Server) allows(u user, action authorizationv1.ResourceAttributes) bool {
	if slices.Contains(u.groups, "system:masters") || slices.Contains(u.groups, "system:nodes") {
		return true
	}
	grants := func(namespace string, subjects []rbacv1.Subject, role rbacv1.RoleRef) bool {
		return slices.ContainsFunc(subjects, u.is) &&
			slices.ContainsFunc(s.rulesOf(namespace, role), func(rule rbacv1.PolicyRule) bool { return covers(rule, action) })
	}
	return len(s.store.List("clusterrolebindings", func(object Object) bool {
		binding := object.(*rbacv1.ClusterRoleBinding)
		return grants("", binding.Subjects, binding.RoleRef)
	})) > 0 || len(s.store.List("rolebindings", func(object Object) bool {
		binding := object.(*rbacv1.RoleBinding)
		return binding.Namespace == action.Namespace && grants(binding.Namespace, binding.Subjects, binding.RoleRef)
	})) > 0
}

func (u user) is(subject rbacv1.Subject) bool {
	switch subject.Kind {
	case rbacv1.GroupKind:
		return slices.Contains(u.groups, subject.Name)
	case rbacv1.ServiceAccountKind:
		return u.name == accountName(subject.Namespace, subject.Name)
	}
	return u.name == subject.Name
}

func newRule(group, resource string, verbs ...string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}}
}

// builtInRoles are those that kubeadm binds.
var builtInRoles = map[string][]rbacv1.PolicyRule{
	"cluster-admin":            newRule("*", "*", "*"),
	"system:kubelet-api-admin": newRule("", "nodes/proxy", "*"),
	"system:node-bootstrapper": newRule(certificatesv1.GroupName, "certificatesigningrequests", "create", "get", "list", "watch"),
	"system:certificates.k8s.io:certificatesigningrequests:nodeclient": newRule(certificatesv1.GroupName, "certificatesigningrequests/nodeclient", "create"),
}

func (s *Server) rulesOf(namespace string, ref rbacv1.RoleRef) []rbacv1.PolicyRule {
	if ref.Kind == "ClusterRole" {
		if role, ok := s.store.Get("clusterroles", "", ref.Name).(*rbacv1.ClusterRole); ok {
			return role.Rules
		}
		return builtInRoles[ref.Name]
	}
	if role, ok := s.store.Get("roles", namespace, ref.Name).(*rbacv1.Role); ok {
		return role.Rules
	}
	return nil
}

func covers(rule rbacv1.PolicyRule, action authorizationv1.ResourceAttributes) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	return has(rule.Verbs, action.Verb) && has(rule.APIGroups, action.Group) && has(rule.Resources, path.Join(action.Resource, action.Subresource)) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, action.Name))
}
