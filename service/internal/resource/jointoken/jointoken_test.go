package jointoken

import (
	"context"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/workload"
)

type fixture struct {
	workload.Clusters

	t                    *testing.T
	management, workload client.Client
	clock                *clocktesting.FakePassiveClock
	resource             chain.Resource[*scope.NodeGroup]
	down                 bool
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		t: t, management: fake.NewFakeClient(), workload: fake.NewFakeClient(),
		clock: clocktesting.NewFakePassiveClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)),
	}
	log, err := logging.New(io.Discard, "debug")
	require.NoError(t, err)
	f.resource = New(&scope.Deps{Client: f.management, Live: f.management, Workload: f, Clock: f.clock, Log: log})
	return f
}

func (f *fixture) Client(context.Context, types.NamespacedName) (client.Client, error) {
	if !f.down {
		return f.workload, nil
	}
	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	return client.New(&rest.Config{Host: "https://127.0.0.1:6443", Dial: refuse}, client.Options{})
}

func newScope() *scope.NodeGroup {
	pool := &expv1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "workers"}}
	return &scope.NodeGroup{Base: scope.Base{Object: pool, Placement: model.Placement{Cluster: "demo"}}}
}

// run makes a reconcile, and returns the token that it set, if any.
func (f *fixture) run() (string, chain.Outcome) {
	p := newScope()
	p.MastersVersion.Set(model.Version{Minor: 34})
	outcome := chain.OutcomeOf(f.resource.EnsureCreated(f.t.Context(), p))
	value, _ := p.JoinToken.Lookup()
	return value, outcome
}

func (f *fixture) secrets(c client.Client) []corev1.Secret {
	var list corev1.SecretList
	require.NoError(f.t, c.List(f.t.Context(), &list))
	return list.Items
}

func (f *fixture) only(c client.Client) *corev1.Secret {
	f.t.Helper()
	all := f.secrets(c)
	require.Len(f.t, all, 1)
	return &all[0]
}

func (f *fixture) expiry() string { return string(f.only(f.workload).Data["expiration"]) }

func (f *fixture) wait(d time.Duration) { f.clock.SetTime(f.clock.Now().Add(d)) }

func TestANewPoolGetsATokenThatKubeadmCanUse(t *testing.T) {
	f := newFixture(t)
	value, outcome := f.run()
	require.Equal(t, chain.StateDone, outcome.State, outcome.Message)
	require.Regexp(t, `^[a-z0-9]{6}\.[a-z0-9]{16}$`, value)

	stored := f.only(f.management)
	assert.Equal(t, "team/workers-join-token", client.ObjectKeyFromObject(stored).String())
	assert.Equal(t, value, string(stored.Data["value"]))

	record := f.only(f.workload)
	assert.Equal(t, "kube-system/bootstrap-token-"+value[:6], client.ObjectKeyFromObject(record).String())
	assert.Equal(t, corev1.SecretTypeBootstrapToken, record.Type)
	for key, want := range map[string]string{
		"token-id": value[:6], "token-secret": value[7:], "expiration": "2030-01-02T00:00:00Z",
		"usage-bootstrap-authentication": "true", "usage-bootstrap-signing": "true",
		"auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
	} {
		assert.Equal(t, want, string(record.Data[key]), key)
	}
}

func TestTheTokenIsProlongedWhenDueAndNoSooner(t *testing.T) {
	f := newFixture(t)
	first, outcome := f.run()
	stored, record := f.only(f.management), f.only(f.workload)

	f.wait(outcome.Delay - time.Minute)
	_, outcome = f.run()
	assert.Equal(t, time.Minute, outcome.Delay)
	assert.Equal(t, record, f.only(f.workload))

	f.wait(outcome.Delay)
	value, outcome := f.run()
	assert.Equal(t, "2030-01-02T12:00:00Z", f.expiry())
	assert.Equal(t, 12*time.Hour, outcome.Delay)
	assert.Equal(t, first, value)
	assert.Equal(t, stored, f.only(f.management))
}

func TestTheSameTokenComesBackAfterAnOutage(t *testing.T) {
	f := newFixture(t)
	first, _ := f.run()

	f.down = true
	f.wait(30 * 24 * time.Hour)
	value, outcome := f.run()
	assert.Equal(t, chain.StatePending, outcome.State, outcome.Message)
	assert.Empty(t, value)

	f.down = false
	require.NoError(t, f.workload.Delete(t.Context(), f.only(f.workload)), "as the cluster's token cleaner does")
	value, _ = f.run()
	assert.Equal(t, first, value)
	assert.Equal(t, "2030-02-01T00:00:00Z", f.expiry())
}

func TestDeletingTheSecretReplacesTheToken(t *testing.T) {
	f := newFixture(t)
	first, _ := f.run()
	require.NoError(t, f.management.Delete(t.Context(), f.only(f.management)))

	value, outcome := f.run()
	require.Equal(t, chain.StateDone, outcome.State, outcome.Message)
	assert.NotEqual(t, first, value)
	assert.Equal(t, value[:6], string(f.only(f.workload).Data["token-id"]))
}

func TestADamagedTokenStallsWithoutBeingQuoted(t *testing.T) {
	f := newFixture(t)
	first, _ := f.run()
	stored := f.only(f.management)
	stored.Data["value"] = []byte(first + "x")
	require.NoError(t, f.management.Update(t.Context(), stored))

	_, outcome := f.run()
	assert.Equal(t, chain.StateStalled, outcome.State)
	assert.Contains(t, outcome.Message, "workers-join-token")
	assert.NotContains(t, outcome.Message, first)
}

func TestNoTokenIsMadeWithoutNeed(t *testing.T) {
	f, p := newFixture(t), newScope()
	assert.Equal(t, chain.StatePending, chain.OutcomeOf(f.resource.EnsureCreated(t.Context(), p)).State, "there are no masters yet")

	p.MastersVersion.Set(model.Version{Minor: 34})
	p.Spec.BootstrapSecret = "mine"
	require.NoError(t, f.resource.EnsureCreated(t.Context(), p))
	assert.Empty(t, f.secrets(f.management))
	assert.Empty(t, f.secrets(f.workload))
}

func TestDeletionRevokesTheTokenIfItCan(t *testing.T) {
	for down, left := range map[bool]int{false: 0, true: 1} {
		f := newFixture(t)
		value, _ := f.run()
		require.NotEmpty(t, value)
		f.down = down
		for range 2 {
			require.NoError(t, f.resource.EnsureDeleted(t.Context(), newScope()))
		}
		assert.Empty(t, f.secrets(f.management))
		assert.Len(t, f.secrets(f.workload), left)
	}
}
