package certificate

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/giantswarm/micrologger"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"
	testclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

// installation is two replicas, and what the chart made for them.
type installation struct {
	t        *testing.T
	live     client.WithWatch
	clock    *testclock.FakePassiveClock
	replicas [2]*Keeper

	secret        *corev1.Secret
	configuration *registrationv1.ValidatingWebhookConfiguration
	mutation      *registrationv1.MutatingWebhookConfiguration
	definition    *apiextensionsv1.CustomResourceDefinition
}

func install(t *testing.T) *installation {
	i := &installation{
		t: t, clock: testclock.NewFakePassiveClock(time.Now()),
		secret: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "operator-certificate"}},
		configuration: &registrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: configurationName},
			Webhooks: []registrationv1.ValidatingWebhook{
				{Name: "ours", ClientConfig: registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: "system", Name: "operator"}}},
				{Name: "theirs", ClientConfig: registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: "other", Name: "operator"}}},
			},
		},
		definition: &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "clusters"}},
	}
	i.definition.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Webhook: &apiextensionsv1.WebhookConversion{
		ClientConfig: &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: "system", Name: "operator"}},
	}}
	i.mutation = &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: i.configuration.ObjectMeta, Webhooks: []registrationv1.MutatingWebhook{{Name: "ours", ClientConfig: i.configuration.Webhooks[0].ClientConfig}},
	}
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), registrationv1.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
	i.live = fake.NewClientBuilder().WithScheme(scheme).WithObjects(i.configuration, i.mutation, i.definition).Build()
	i.replicas = [2]*Keeper{i.keeper(i.live), i.keeper(i.live)}
	return i
}

func (i *installation) keeper(live client.WithWatch) *Keeper {
	log, err := micrologger.New(micrologger.Config{IOWriter: io.Discard})
	require.NoError(i.t, err)
	return NewKeeper(Config{
		Live: live, Service: client.ObjectKey{Namespace: "system", Name: "operator"}, Definitions: []string{"clusters", "absent"}, Clock: i.clock, Log: log,
	})
}

func (i *installation) bundles() [][]byte {
	for _, obj := range []client.Object{i.configuration, i.mutation, i.definition} {
		require.NoError(i.t, i.live.Get(i.t.Context(), client.ObjectKeyFromObject(obj), obj))
	}
	return [][]byte{i.configuration.Webhooks[0].ClientConfig.CABundle, i.definition.Spec.Conversion.Webhook.ClientConfig.CABundle, i.mutation.Webhooks[0].ClientConfig.CABundle}
}

// pass lets time pass and each replica take a step. After each, the API server must trust all that serve.
func (i *installation) pass(d time.Duration) {
	i.t.Helper()
	i.clock.SetTime(i.clock.Now().Add(d))
	for _, replica := range i.replicas {
		require.NoError(i.t, replica.sync(i.t.Context()))
		for _, bundle := range i.bundles() {
			roots, err := certutil.NewPoolFromBytes(bundle)
			require.NoError(i.t, err)
			for _, r := range i.replicas {
				if pair, _ := r.Certificate(nil); pair != nil {
					_, err := pair.Leaf.Verify(x509.VerifyOptions{DNSName: "operator.system.svc", Roots: roots, CurrentTime: i.clock.Now()})
					require.NoError(i.t, err)
				}
			}
		}
	}
}

// served returns the serial number of the one certificate that both replicas serve.
func (i *installation) served() string {
	i.t.Helper()
	first, second := i.replicas[0].serving.Load().Leaf, i.replicas[1].serving.Load().Leaf
	require.True(i.t, first.Equal(second), "the replicas serve different certificates")
	return first.SerialNumber.String()
}

func TestReplicasThatRaceAtTheFirstStartAgree(t *testing.T) {
	i := install(t)
	i.replicas[0] = i.keeper(interceptor.NewClient(i.live, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
			require.NoError(t, i.replicas[1].sync(ctx))
			return c.Create(ctx, obj)
		},
	}))
	assert.True(t, apierrors.IsAlreadyExists(i.replicas[0].sync(t.Context())))
	_, err := i.replicas[0].Certificate(nil)
	assert.Error(t, err, "the loser serves nothing of its own")

	i.pass(0)
	i.served()
	assert.Empty(t, i.configuration.Webhooks[1].ClientConfig.CABundle, "another Service's webhook")

	versions := func() [2]string { return [2]string{i.configuration.ResourceVersion, i.definition.ResourceVersion} }
	before := versions()
	i.replicas[1] = i.keeper(i.live)
	i.pass(2 * overlap)
	assert.Equal(t, before, versions(), "nothing is written at rest, or for a restart")
}

func TestAReplicaIsNotReadyUntilItsCertificateIsPublished(t *testing.T) {
	i := install(t)
	replica := i.keeper(interceptor.NewClient(i.live, interceptor.Funcs{
		Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
			return errors.New("forbidden")
		},
	}))
	assert.ErrorContains(t, replica.sync(t.Context()), "writing the caBundle of azure-operator: forbidden")
	_, err := replica.Certificate(nil)
	assert.Error(t, err)
}

func TestACertificateIsReplacedWithoutAMomentOfDistrust(t *testing.T) {
	overwrite := func(i *installation, host string, issued time.Time) {
		var err error
		i.secret.Data, err = issue(host, issued)
		require.NoError(t, errors.Join(err, i.live.Update(t.Context(), i.secret)))
	}
	for why, happen := range map[string]func(*installation){
		"it is due":             func(i *installation) { i.clock.SetTime(i.clock.Now().Add(lifetime - renewBefore + time.Minute)) },
		"its Secret is deleted": func(i *installation) { require.NoError(t, i.live.Delete(t.Context(), i.secret)) },
		"its Secret is damaged": func(i *installation) {
			i.secret.Data = map[string][]byte{corev1.TLSCertKey: []byte("junk")}
			require.NoError(t, i.live.Update(t.Context(), i.secret))
		},
		"its Secret is for another Service": func(i *installation) { overwrite(i, "other.system.svc", i.clock.Now()) },
		"an older Secret is restored":       func(i *installation) { overwrite(i, "operator.system.svc", i.clock.Now().AddDate(0, -1, 0)) },
	} {
		t.Run(why, func(t *testing.T) {
			i := install(t)
			i.pass(0)
			i.pass(overlap)
			first := i.served()

			happen(i)
			i.pass(0)
			i.pass(settling / 2)
			assert.Equal(t, first, i.served(), "some API server may not know the new one yet")
			i.pass(settling / 2)
			assert.NotEqual(t, first, i.served())

			i.pass(overlap)
			for _, bundle := range i.bundles() {
				trusted, err := certutil.ParseCertsPEM(bundle)
				require.NoError(t, err)
				assert.Len(t, trusted, 1, "the old one is trusted no longer")
			}
		})
	}
}

func TestABundleThatIsWipedDuringARenewalGetsBothBack(t *testing.T) {
	i := install(t)
	i.pass(0)
	require.NoError(t, i.live.Delete(t.Context(), i.secret))
	i.pass(0)

	i.configuration.Webhooks[0].ClientConfig.CABundle = nil
	i.definition.Spec.Conversion.Webhook.ClientConfig.CABundle = []byte("junk")
	require.NoError(t, errors.Join(i.live.Update(t.Context(), i.configuration), i.live.Update(t.Context(), i.definition)))
	i.pass(0)
	i.pass(settling)
}
