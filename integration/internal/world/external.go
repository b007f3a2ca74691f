package world

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/pkg/sandbox"
)

// Bare is an option of Main that leaves the CRDs for a test to install.
func Bare(s *Suite) { s.Sandbox.Bare = true }

// WithoutOperator returns a world in the default namespace and subscription, and the sandbox, for a test
// that runs the daemon as a process of its own. A package can have only one such test.
func WithoutOperator(t *testing.T) (*World, *sandbox.Sandbox) {
	t.Helper()
	kube, err := client.New(box.REST(), client.Options{Scheme: apis.NewScheme()})
	require.NoError(t, err)
	return &World{
		T: t, Kube: client.NewNamespacedClient(kube, metav1.NamespaceDefault), Sim: box.Azure(),
		Namespace: metav1.NamespaceDefault, Subscription: box.Azure().SubscriptionID(),
	}, box
}
