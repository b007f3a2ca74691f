package world

import (
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// Ranges returns the AddressRanges that the world's objects hold.
func (w *World) Ranges() []v1alpha1.AddressRange {
	w.T.Helper()
	var ranges v1alpha1.AddressRangeList
	require.NoError(w.T, w.Kube.List(w.T.Context(), &ranges))
	return slices.DeleteFunc(ranges.Items, func(r v1alpha1.AddressRange) bool { return r.Spec.Holder.Namespace != w.Namespace })
}

// SecretsAndRanges returns what the world has in the management cluster beside its manifests.
func (w *World) SecretsAndRanges() (all []client.Object) {
	w.T.Helper()
	var secrets corev1.SecretList
	require.NoError(w.T, w.Kube.List(w.T.Context(), &secrets))
	for _, secret := range secrets.Items {
		all = append(all, &secret)
	}
	for _, r := range w.Ranges() {
		all = append(all, &r)
	}
	return all
}

// AssertNothingIsLeft fails the test if the world still has an Azure resource, a Secret, a range, a Machine, a MachineSet or a backup.
func (w *World) AssertNothingIsLeft() {
	w.T.Helper()
	assert.Empty(w.T, w.Resources())
	assert.Empty(w.T, w.SecretsAndRanges())
	assert.Empty(w.T, w.MachinesAndSets())
	assert.Empty(w.T, w.Backups())
}
