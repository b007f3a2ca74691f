package observed

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SecretsOf names the Secrets that a Condition lists.
func SecretsOf(c metav1.Condition) (names []string) {
	for _, input := range entriesOf([]metav1.Condition{c}) {
		if input.Kind == kindSecret {
			names = append(names, input.Name)
		}
	}
	return names
}

// ChangedManifest is Changed for someone who may not read Secrets. It takes them to be as they were.
func ChangedManifest(ctx context.Context, live client.Reader, obj client.Object, conditions []metav1.Condition) (*Ref, error) {
	return changed(ctx, live, obj, conditions, slices.DeleteFunc(entriesOf(conditions), func(e entry) bool { return e.Kind == kindSecret }))
}
