package scope

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// DependencyError is the cause of an outcome that only waits for another object of the namespace,
// or repeats what that reports.
type DependencyError struct{ Kind, Name string }

func (e DependencyError) Error() string { return "waiting for the " + e.Kind + " " + e.Name }

// DependsOn returns the DependencyError that names obj.
func DependsOn(obj client.Object) DependencyError { return DependencyError{Kind(obj), obj.GetName()} }

// WaitingFor returns a wait for an object. detail continues the sentence "waiting for the KIND NAME".
func WaitingFor(kind, name, detail string) chain.Outcome {
	cause := DependencyError{kind, name}
	return chain.Pending(reason.WaitingFor(kind), "%v%s", cause, detail).Because(cause)
}

// GateError is the cause of a stall that ends when the user confirms a gate.
type GateError struct {
	// Why says what there is to confirm.
	Why string
}

func (e GateError) Error() string { return e.Why }
