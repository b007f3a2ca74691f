package model

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
)

// KindAzureClusterIdentity is the kind that holds a tenant's own Azure credentials.
const KindAzureClusterIdentity = "AzureClusterIdentity"

var azureClusterIdentityFields = []string{"type", "tenantID", "clientID", "clientSecret", "allowedNamespaces"}

// IdentityRef names an AzureClusterIdentity. The zero value stands for the daemon's own identity.
type IdentityRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r IdentityRef) String() string { return r.Namespace + "/" + r.Name }

func (p *validator) identityRef(obj metav1.Object, ref *corev1.ObjectReference) IdentityRef {
	if ref == nil {
		return IdentityRef{}
	}
	path := specPath.Child("identityRef")
	oneOf(p, path.Child("kind"), ref.Kind, KindAzureClusterIdentity)
	if ref.Name == "" {
		p.add(path.Child("name"), "name an AzureClusterIdentity")
	}
	return IdentityRef{Namespace: cmp.Or(ref.Namespace, obj.GetNamespace()), Name: ref.Name}
}

// Identity is what an AzureClusterIdentity says.
type Identity struct {
	Type               infrav1.IdentityType
	TenantID, ClientID string
	// Secret is in the identity's namespace. It is empty for the types that sign in as the operator's pod.
	Secret string

	everywhere bool
	namespaces []string
	selector   labels.Selector
}

// NewIdentity reads an AzureClusterIdentity. Its error is an *InvalidError.
func NewIdentity(obj *infrav1.AzureClusterIdentity) (Identity, error) {
	var p validator
	spec := obj.Spec
	refuseUnsupported(&p, KindAzureClusterIdentity, &spec)
	i := Identity{
		Type: oneOf(&p, specPath.Child("type"), string(spec.Type), infrav1.ServicePrincipal, infrav1.ManualServicePrincipal,
			infrav1.ServicePrincipalCertificate, infrav1.WorkloadIdentity, infrav1.UserAssignedMSI),
		TenantID: strings.TrimSpace(spec.TenantID),
		ClientID: p.name(specPath.Child("clientID"), strings.TrimSpace(spec.ClientID), guid),
		selector: labels.Nothing(),
	}
	if i.Type != infrav1.WorkloadIdentity && i.Type != infrav1.UserAssignedMSI {
		path := specPath.Child("clientSecret")
		if i.Secret = spec.ClientSecret.Name; i.Secret == "" {
			p.add(path.Child("name"), "name the Secret whose key clientSecret holds the secret or certificate")
		}
		if cmp.Or(spec.ClientSecret.Namespace, obj.Namespace) != obj.Namespace {
			p.add(path.Child("namespace"), "the Secret must be in the identity's own namespace, %s", obj.Namespace)
		}
	}

	// As upstream has it: no setting allows no namespace, an empty one all, and an empty selector none.
	if allowed := spec.AllowedNamespaces; allowed != nil {
		i.everywhere, i.namespaces = allowed.NamespaceList == nil && allowed.Selector == nil, allowed.NamespaceList
		selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
		if err != nil {
			p.add(specPath.Child("allowedNamespaces", "selector"), "%v", err)
		} else if !selector.Empty() {
			i.selector = selector
		}
	}
	return i, p.err()
}

// Allows reports whether a namespace may use the identity. It asks for the namespace's labels only if it needs them.
func (i Identity) Allows(namespace string, labelsOf func() (labels.Set, error)) (bool, error) {
	if i.everywhere || slices.Contains(i.namespaces, namespace) {
		return true, nil
	}
	if labels.MatchesNothing(i.selector) {
		return false, nil
	}
	set, err := labelsOf()
	return err == nil && i.selector.Matches(set), err
}
