package ipam

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// setAside takes 10.0.n.0/24, as a person would.
func (w *world) setAside(name string, n int) *v1alpha1.AddressRange {
	aside := &v1alpha1.AddressRange{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.AddressRangeSpec{
		CIDR: fmt.Sprintf("10.0.%d.0/24", n), Scope: globalScope, Holder: v1alpha1.Holder{Kind: "Office", Name: name},
	}}
	require.NoError(w, user.Create(w.Context(), aside))
	return aside
}

func TestAmongManyClaimsWhatTheCacheLacksIsStillSeen(t *testing.T) {
	w := newWorld(t)
	frozen := fake.NewClientBuilder().WithScheme(user.Scheme())
	var last *v1alpha1.AddressRange
	for n := range manyClaims {
		last = w.setAside(fmt.Sprint("known-", n), 200+n)
		frozen.WithObjects(last.DeepCopy())
	}
	d := w.daemonWith(w.indexed(frozen.Build()))

	// The first block goes to a new claim, and the second to one that is made again under a known name.
	w.setAside("new", 0)
	require.NoError(t, user.Delete(t.Context(), last))
	w.setAside(last.Name, 16)

	w.apply("a")
	assert.Equal(t, "10.0.32.0/20", d.allocate("a")[0])
	assert.Less(t, d.requests.Load(), int64(manyClaims), "known claims were read one by one")
}
