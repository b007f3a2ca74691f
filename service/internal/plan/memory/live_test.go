package memory

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis"
	"github.com/azure-operator/azure-operator/service/internal/plan/store"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// counting counts lists, and the objects in them.
type counting struct {
	client.Reader
	lists, items int
}

func (c *counting) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Reader.List(ctx, list, options...)
	c.lists, c.items = c.lists+1, c.items+len(scope.Items(list))
	return err
}

func TestOnlyALargePlanReadsAWholeNamespaceAndNeverItsSecrets(t *testing.T) {
	const clusters = 3 * maxPartialReads
	scheme := apis.NewScheme()
	fleet := store.New(scheme, nil)
	for i := range clusters {
		for _, obj := range []client.Object{&clusterv1.Machine{}, &corev1.Secret{}} {
			obj.SetNamespace("fleet")
			obj.SetName(fmt.Sprint(i))
			obj.SetLabels(map[string]string{"cluster": fmt.Sprint(i)})
			require.NoError(t, fleet.Add(obj))
		}
	}
	for name, c := range map[string]struct {
		list                  client.ObjectList
		planned, lists, items int
	}{
		"a few":   {&clusterv1.MachineList{}, 2, 2, 2},
		"all":     {&clusterv1.MachineList{}, clusters, maxPartialReads + 1, maxPartialReads + clusters},
		"Secrets": {&corev1.SecretList{}, clusters, clusters, clusters},
	} {
		live := &counting{Reader: fleet}
		management := New(live, scheme, nil)
		for i := range 2 * c.planned {
			require.NoError(t, management.List(t.Context(), c.list, client.InNamespace("fleet"), client.MatchingLabels{"cluster": fmt.Sprint(i / 2)}))
			require.Len(t, scope.Items(c.list), 1, name)
		}
		assert.Equal(t, [2]int{c.lists, c.items}, [2]int{live.lists, live.items}, name)
	}
}
