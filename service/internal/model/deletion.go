package model

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeletionPolicyAnnotation holds an object's DeletionPolicy.
const DeletionPolicyAnnotation = Prefix + "deletion-policy"

// DeletionPolicy says what the deletion of an object does to its things in Azure.
type DeletionPolicy string

// The policies.
const (
	// PolicyDelete, the default, deletes them.
	PolicyDelete DeletionPolicy = "delete"
	// PolicyProtect holds the deletion before anything is touched.
	PolicyProtect DeletionPolicy = "protect"
	// PolicyOrphan lets go of the object and leaves them.
	PolicyOrphan DeletionPolicy = "orphan"
)

// DeletionPolicyOf returns an object's policy. A value that names none may be a
// misspelt wish to keep things, so it gives PolicyProtect, with an *InvalidError.
func DeletionPolicyOf(obj metav1.Object) (DeletionPolicy, error) {
	var p validator
	policy := p.deletionPolicy(obj)
	if err := p.err(); err != nil {
		return PolicyProtect, err
	}
	return policy, nil
}

func (p *validator) deletionPolicy(obj metav1.Object) DeletionPolicy {
	value := obj.GetAnnotations()[DeletionPolicyAnnotation]
	return cmp.Or(oneOf(p, annotationPath.Key(DeletionPolicyAnnotation), value, PolicyDelete, PolicyProtect, PolicyOrphan), PolicyDelete)
}
