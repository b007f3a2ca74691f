package model

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

// MySQLServers is the type of Flexible Server.
const MySQLServers Type = "Microsoft.DBforMySQL/flexibleServers"

// The annotations and the label of resource groups, servers, databases and firewall rules.
const (
	// SkipAnnotation is Azure Service Operator's: while it is true, Azure is not touched.
	SkipAnnotation = "skipreconcile"
	// ServerLabel holds the name of the MySQLServer whose password a Secret keeps.
	ServerLabel = Prefix + "mysql-server"
	// ServerAnnotation holds the ID of the server that was seen to exist with that password.
	ServerAnnotation = Prefix + "server"
)

var namePath = field.NewPath("metadata", "name")

// Skipped reports whether the object asks for Azure to be left alone.
func Skipped(obj metav1.Object) bool { return isTrue(obj, SkipAnnotation) }

func isTrue(obj metav1.Object, annotation string) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[annotation]), "true")
}

// DatabasePolicyOf is DeletionPolicyOf for the kinds on which skipreconcile turns a deletion into orphaning.
func DatabasePolicyOf(obj metav1.Object) (DeletionPolicy, error) {
	policy, err := DeletionPolicyOf(obj)
	if policy == PolicyDelete && Skipped(obj) {
		return PolicyOrphan, nil
	}
	return policy, err
}

// ParentOf returns an object's reference to its owning MySQLServer or ResourceGroup, or nil.
func ParentOf(obj metav1.Object) *metav1.OwnerReference {
	for _, ref := range obj.GetOwnerReferences() {
		if IsParent(ref) {
			return &ref
		}
	}
	return nil
}

// IsParent reports whether ref is to a MySQLServer or a ResourceGroup.
func IsParent(ref metav1.OwnerReference) bool {
	return strings.HasPrefix(ref.APIVersion, azurev1.GroupVersion.Group+"/")
}

// GroupOf names the ResourceGroup of a server: the one that it was created in, whatever its spec says now.
func GroupOf(server *azurev1.MySQLServer) string {
	if recorded, _ := PlacementOf(server); recorded != nil {
		return ObjectName(recorded.ResourceGroup)
	}
	return ObjectName(server.Spec.ResourceGroup)
}

// ObjectName returns the name of the object that stands for something in Azure, which ignores case.
func ObjectName(inAzure string) string { return strings.ToLower(strings.TrimSpace(inAzure)) }

// NewResourceGroup reads a ResourceGroup. Its error is an *InvalidError.
func NewResourceGroup(settings Settings, obj *azurev1.ResourceGroup) (Placement, error) {
	var p validator
	at := p.account(settings, obj, obj.Spec.Account)
	at.ResourceGroup = p.name(namePath, obj.Name, groupName)
	at.Location = p.location(specPath.Child("location"), obj.Spec.Location)
	return at, p.err()
}

// account reads what the kinds of Azure Service Operator have in common.
func (p *validator) account(settings Settings, obj metav1.Object, account azurev1.Account) Placement {
	p.deletionPolicy(obj)
	for _, key := range []string{SkipAnnotation, AdoptAnnotation} {
		oneOf(p, annotationPath.Key(key), obj.GetAnnotations()[key], "true", "false")
	}
	var identity IdentityRef
	if ref := account.IdentityRef; ref != nil {
		identity = p.identityRef(obj, &corev1.ObjectReference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	}
	// An object stays in its subscription when the daemon's default changes.
	if recorded, _ := PlacementOf(obj); recorded != nil {
		settings.SubscriptionID = recorded.SubscriptionID
	}
	subscription := cmp.Or(strings.TrimSpace(account.SubscriptionID), settings.SubscriptionID)
	return Placement{
		Object: objectKey(obj), Identity: identity,
		SubscriptionID: strings.ToLower(p.name(specPath.Child("subscriptionID"), subscription, guid)),
	}
}
