package certificates

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/logging"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// fixture is the cluster "demo", and an Azure that holds at most one disk of it.
type fixture struct {
	*testing.T
	client.Client
	deps    *scope.Deps
	clock   *clocktesting.FakePassiveClock
	machine *infrav1.AzureMachine
	host    string

	diskTags  map[string]*string
	azureDown bool
}

func newFixture(t *testing.T, supplied ...client.Object) *fixture {
	log, err := logging.New(io.Discard, "info")
	require.NoError(t, err)
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	f := &fixture{
		T: t, Client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(supplied...).Build(),
		clock: clocktesting.NewFakePassiveClock(time.Now().Truncate(time.Second)), host: "demo.example.com",
		machine: &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "demo-master-0"}},
	}
	f.deps = &scope.Deps{Client: f.Client, Live: f.Client, Clock: f.clock, Log: log, NewAuthority: authority.Generate}
	return f
}

func (f *fixture) Send(_ context.Context, req azure.Request) (azure.Response, error) {
	if f.azureDown {
		return azure.Response{Status: http.StatusServiceUnavailable}, nil
	}
	var disks []any
	if f.diskTags != nil && strings.HasSuffix(string(req.ID), "/disks") {
		disks = append(disks, map[string]any{"id": req.ID + "/demo-master-0_etcddisk", "tags": f.diskTags})
	}
	body, err := json.Marshal(map[string]any{"value": disks})
	return azure.Response{Status: http.StatusOK, Body: body}, err
}

func (f *fixture) newPass() *scope.Masters {
	placement := model.Placement{Cluster: "demo", SubscriptionID: "subscription", ResourceGroup: "demo"}
	owner := azure.Owner{Installation: "test", Kind: model.KindAzureMachine, Namespace: "team", Name: f.machine.Name}
	driver := azure.NewDriver(func(string) azure.Backend { return f }, time.Minute)
	return &scope.Masters{
		Base:         scope.Base{Object: f.machine, Placement: placement, Azure: driver.Client(owner, placement, nil)},
		AzureMachine: f.machine,
		Cluster:      model.Cluster{API: model.API{Host: f.host}},
	}
}

func (f *fixture) chain() chain.Chain[*scope.Masters] {
	return chain.Chain[*scope.Masters]{New(f.deps), Kubeconfig(f.deps)}
}

func (f *fixture) try() chain.Outcome { return f.chain().EnsureCreated(f.Context(), f.newPass()) }

// settle runs a reconcile that must succeed.
func (f *fixture) settle() (*scope.Masters, time.Duration) {
	f.Helper()
	p := f.newPass()
	outcome := f.chain().EnsureCreated(f.Context(), p)
	require.Equal(f.T, chain.StateDone, outcome.State, outcome.Message)
	return p, outcome.Delay
}

func (f *fixture) secrets() map[string]*corev1.Secret {
	var list corev1.SecretList
	require.NoError(f.T, f.List(f.Context(), &list))
	byName := map[string]*corev1.Secret{}
	for _, s := range list.Items {
		byName[s.Name] = &s
	}
	return byName
}

// edit changes a Secret as a user would.
func (f *fixture) edit(name string, change func(*corev1.Secret)) {
	s := f.secrets()[name]
	change(s)
	require.NoError(f.T, f.Update(f.Context(), s))
}

// usersAuthority returns a Secret as a user would supply it.
func usersAuthority(t *testing.T, purpose secret.Purpose) *corev1.Secret {
	made := secret.Certificate{Purpose: purpose, KeyEncryptionAlgorithm: "ECDSA-P256"}
	require.NoError(t, made.Generate())
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: secret.Name("demo", purpose)},
		Data:       map[string][]byte{"tls.crt": made.KeyPair.Cert, "tls.key": made.KeyPair.Key},
	}
}
