package model

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AdoptAnnotation lets an object take over Azure resources that exist already, and that the operator did not create for it.
const AdoptAnnotation = Prefix + "adopt"

// Adopts reports whether the object asks to take over existing resources.
func Adopts(obj metav1.Object) bool { return isTrue(obj, AdoptAnnotation) }
