package tree

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// soaking is a policy whose second wave waits for the first, and a fleet with one cluster in the first and two in the second.
func soaking() ([]v1alpha1.RolloutPolicy, *objects) {
	policy := v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "fleet"}}
	for _, env := range []string{"test", "production"} {
		policy.Spec.Waves = append(policy.Spec.Waves, v1alpha1.Wave{Name: env, MaxConcurrent: 1, Selector: metav1.LabelSelector{MatchLabels: map[string]string{"env": env}}})
	}
	policy.Status = v1alpha1.RolloutPolicyStatus{Phase: v1alpha1.RolloutSoaking, Wave: "test", Conditions: notReady("the soak"), Waves: []v1alpha1.WaveStatus{
		{Name: "test", Phase: v1alpha1.RolloutSoaking, Clusters: 1, Message: "the soak"},
		{Name: "production", Phase: v1alpha1.RolloutWaiting, Clusters: 2, Waiting: 1, Message: "the wave test"},
	}}
	o, held := fleet(3), []metav1.Condition{{Type: "Ready", Status: "False", Reason: "WaitingForWave", Message: "the wave test"}}
	o.clusters.Items[1].Status.Conditions = held
	scope.ConditionsOf(&o.masters.Items[1]).SetConditions(held)
	o.deployments.Items[1].Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "False", Reason: "WaitingForMasters", Message: "the masters"}}
	return []v1alpha1.RolloutPolicy{policy}, o
}

func TestAPolicyShowsItsWavesAndAClusterWhyItWaits(t *testing.T) {
	policies, o := soaking()
	roots := inDefault.withPolicies(o.build(""), policies)
	assert.Equal(t, `
NAME                 STATE        VERSION  PROGRESS           WAITING FOR
RolloutPolicy/fleet  Reconciling           Soaking at test    the soak
├─ Wave/test         Reconciling           Soaking, 1/1 done  the soak
└─ Wave/production   Reconciling           Waiting, 1/2 done  the wave test
Cluster/c0           Ready        v1.36.3  9/9 workers
Cluster/c1           Reconciling  v1.36.3  9/9 workers        the wave test
Cluster/c2           Ready        v1.36.3  9/9 workers
`, text(t, inDefault, roots))
	assert.Equal(t, "fleet/production", roots[2].Wave)
}

func TestARolloutIsAProblemOnceItIsHalted(t *testing.T) {
	policies, o := soaking()
	problems := View{Problems: true}
	assert.Equal(t, "\nno problems in any namespace\n", text(t, problems, problems.withPolicies(o.build(""), policies)))

	status := &policies[0].Status
	status.Waves[0].Phase, status.Conditions = v1alpha1.RolloutHalted, append(status.Conditions, metav1.Condition{Type: "Stalled", Status: "True"})
	o.deployments.Items[1].Status.Conditions = notReady("a node")
	assert.Regexp(t, `(?s)RolloutPolicy/fleet +Stalled.*Wave/test +Stalled.*MachineDeployment/c1`, text(t, problems, problems.withPolicies(o.build(""), policies)))
}

func TestAPolicyIsShownOnlyWithItsClusters(t *testing.T) {
	policies, o := soaking()
	assert.Empty(t, Scope{Cluster: "missing"}.withPolicies(o.build("missing"), policies))
	assert.Len(t, Scope{}.withPolicies(nil, policies), 1, "or with everything")
}

// refusing fails each list of backups or policies.
type refusing struct {
	*server
	err error
}

func (r refusing) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	switch list.(type) {
	case *v1alpha1.RolloutPolicyList, *v1alpha1.EtcdBackupList:
		return r.err
	}
	return r.server.List(ctx, list, options...)
}

func TestStatusDoesWithoutKindsThatAreRefusedOrNotInstalled(t *testing.T) {
	for _, refusal := range []error{apierrors.NewForbidden(schema.GroupResource{}, "", assert.AnError), &meta.NoKindMatchError{}} {
		roots, err := read(t.Context(), refusing{&server{objects: fleet(2)}, refusal}, Scope{})
		require.NoError(t, err)
		assert.Len(t, roots, 2)
	}
	_, err := read(t.Context(), refusing{&server{objects: fleet(2)}, assert.AnError}, Scope{})
	assert.ErrorIs(t, err, assert.AnError)
}
