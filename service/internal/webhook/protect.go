package webhook

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// ValidateDeletion refuses to begin a deletion that the controllers would block, since Kubernetes cannot
// take one back, and that of what a protected object needs. One that has begun, with a namespace or
// an owner, is the controllers' to block: a refusal would only keep the other objects from going.
func ValidateDeletion(ctx context.Context, reader client.Reader, old *unstructured.Unstructured) (warnings []string, err error) {
	if !scheme.Recognizes(old.GroupVersionKind()) || old.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	if mark, marked := old.GetAnnotations()[model.DeletionApprovedAnnotation]; marked && mark == string(old.GetUID()) {
		return nil, nil
	}
	obj, err := decode(old)
	if err != nil {
		return nil, err
	}
	r := &review{reader: reader}
	switch o := obj.(type) {
	case *corev1.Namespace:
		r.namespaceDeletion(ctx, o.Name)
	case *azurev1.ResourceGroup:
		warnings = r.groupDeletion(ctx, o)
	}
	if protector := r.protectorOf(ctx, obj); protector != nil {
		r.refuseProtected(protector, obj)
	}
	if len(r.found) == 0 || sibling[corev1.Namespace](ctx, r, "", obj.GetNamespace()).DeletionTimestamp != nil {
		return warnings, r.err
	}
	return nil, refusal{apierrors.NewInvalid(old.GroupVersionKind().GroupKind(), obj.GetName(), r.found)}
}

func (r *review) refuseProtected(protector, obj client.Object) {
	var alone string
	if protector != obj && mayBeExempted(obj) && !model.IsDatabaseOf(protector, obj) {
		alone = fmt.Sprintf("; to delete only this %s, set it to delete on the %[1]s", scope.Kind(obj))
	}
	r.refuse(annotation(model.DeletionPolicyAnnotation),
		"the %s %s is protected: set this annotation on it to delete, or to orphan to keep what is in Azure, and then delete again%s",
		scope.Kind(protector), protector.GetName(), alone)
}

// groupDeletion warns of the servers that a ResourceGroup will wait for.
func (r *review) groupDeletion(ctx context.Context, group *azurev1.ResourceGroup) (warnings []string) {
	if policy, _ := model.DatabasePolicyOf(group); policy != model.PolicyDelete {
		return nil
	}
	for _, server := range r.serversIn(ctx, group) {
		if server.GetDeletionTimestamp() == nil && !model.ExplicitDelete(server) {
			warnings = append(warnings, fmt.Sprintf("the ResourceGroup %s is not deleted until its MySQLServer %s is deleted by name", group.Name, server.GetName()))
		}
	}
	return warnings
}

// namespaceDeletion refuses while data, or the Secrets without which it cannot be used, would go with the namespace.
func (r *review) namespaceDeletion(ctx context.Context, namespace string) {
	var first []string
	deleted := map[string]bool{}
	all := r.list(ctx, namespace,
		&clusterv1.ClusterList{}, &azurev1.MySQLServerList{}, &azurev1.MySQLDatabaseList{}, &azurev1.ResourceGroupList{}, &azurev1.MySQLFirewallRuleList{})
	for _, obj := range all {
		cluster, isCluster := obj.(*clusterv1.Cluster)
		name := scope.Kind(obj) + " " + obj.GetName()
		switch policy, _ := model.DatabasePolicyOf(obj); {
		case isCluster && !isOurs(cluster):
		case policy == model.PolicyProtect:
			r.refuseProtected(obj, obj)
		case needsDeletionByName(obj, all):
			first = append(first, "the "+name)
		default:
			deleted[name] = policy == model.PolicyDelete
		}
	}
	if len(first) > 0 {
		r.refuse("metadata.name", "a cluster, a server or a database is deleted only by name: first delete %s", scope.Some(first))
	}
	if len(r.found) > 0 {
		return
	}
	if kept := r.keptSecrets(ctx, namespace, deleted); len(kept) > 0 {
		r.refuse("metadata.name", "what was left in Azure cannot be used again without the Secrets here: copy the namespace's Secrets, and then delete the Secret %s", scope.Some(kept))
	}
}

// keptSecrets names the CAs and passwords that the operator made, unless their object is deleted with its data.
func (r *review) keptSecrets(ctx context.Context, namespace string, deleted map[string]bool) (names []string) {
	for _, label := range []client.ListOption{scope.CreatedByOperator, client.HasLabels{model.ServerLabel}} {
		var secrets corev1.SecretList
		r.read(r.reader.List(ctx, &secrets, client.InNamespace(namespace), label))
		for _, secret := range secrets.Items {
			cluster, isCA := strings.CutSuffix(secret.Name, "-ca")
			ca := isCA && secret.Labels[clusterv1.ClusterNameLabel] == cluster && !deleted["Cluster "+cluster]
			password := secret.Annotations[model.ServerAnnotation] != "" && !deleted["MySQLServer "+secret.Name]
			if (ca || password) && secret.DeletionTimestamp == nil {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// policyRemoval answers an edit that drops the annotation of the policy protect or orphan, which does not end it.
func policyRemoval(stored, obj client.Object) (warnings []string, refused field.ErrorList) {
	policy, invalid := model.DeletionPolicyOf(stored)
	if invalid != nil || policy == model.PolicyDelete || !hasOwnPolicy(stored) || hasPolicyAnnotation(obj) || !hasPolicyAnnotation(stored) {
		return nil, nil
	}
	path := annotation(model.DeletionPolicyAnnotation)
	if model.RecordedPolicy(stored) != policy {
		return nil, field.ErrorList{problem(path, "the operator has not seen the policy %s yet, so it would be lost: keep it, or set it to delete", policy)}
	}
	return []string{fmt.Sprintf("%s stays %s: set it to delete to end that policy", path, policy)}, nil
}

func hasPolicyAnnotation(obj client.Object) bool {
	return strings.TrimSpace(obj.GetAnnotations()[model.DeletionPolicyAnnotation]) != ""
}
