package state

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Masters is the state of a cluster's masters.
type Masters struct{}

func (Masters) validate() error { return nil }

func (Masters) mirror(metav1.Object) {}

func migrateMasters(metav1.Object) (Masters, error) { return Masters{}, nil }
