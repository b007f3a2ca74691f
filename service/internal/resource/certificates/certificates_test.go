package certificates

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

func TestANewClusterGetsItsSecretsOnce(t *testing.T) {
	f := newFixture(t)
	first, _ := f.settle()
	stored := f.secrets()
	require.ElementsMatch(t, []string{"demo-ca", "demo-etcd", "demo-proxy", "demo-sa", "demo-ssh", "demo-kubeconfig"}, slices.Collect(maps.Keys(stored)))

	authorities, _ := first.Authorities.Lookup()
	assert.Equal(t, stored["demo-ca"].Data["tls.key"], authorities.Cluster.Key)
	assert.Equal(t, stored["demo-etcd"].Data["tls.key"], authorities.Etcd.Key)
	assert.Equal(t, stored["demo-proxy"].Data["tls.key"], authorities.FrontProxy.Key)
	assert.Equal(t, stored["demo-sa"].Data["tls.crt"], authorities.ServiceAccount.Cert)

	private, err := ssh.ParsePrivateKey(stored["demo-ssh"].Data["ssh-privatekey"])
	require.NoError(t, err)
	public, _ := first.SSHKey.Lookup()
	assert.Equal(t, string(ssh.MarshalAuthorizedKey(private.PublicKey())), public+"\n")
	assert.Equal(t, ssh.KeyAlgoED25519, private.PublicKey().Type())

	f.azureDown = true // While idle there is nothing to ask it.
	second, _ := f.settle()
	assert.Equal(t, stored, f.secrets(), "resource versions included")
	assert.Equal(t, first.Authorities, second.Authorities)
	assert.Equal(t, first.SSHKey, second.SSHKey)
}

func TestASuppliedAuthorityIsUsedAndOutlivesTheCluster(t *testing.T) {
	supplied := usersAuthority(t, secret.ClusterCA)
	supplied.Data["tls.crt"] = bytes.ReplaceAll(supplied.Data["tls.crt"], []byte("\n"), []byte("\r\n"))
	f := newFixture(t, supplied.DeepCopy())
	p, _ := f.settle()
	authorities, _ := p.Authorities.Lookup()
	assert.Equal(t, supplied.Data["tls.crt"], authorities.Cluster.Cert)
	assert.Contains(t, f.secrets()["demo-ca"].Finalizers, model.Finalizer)

	require.Equal(t, chain.StateDone, f.chain().EnsureDeleted(t.Context(), f.newPass()).State)
	require.Len(t, f.secrets(), len(authority.Purposes), "they go only after the cluster's group")
	require.NoError(t, Release(f.deps).EnsureDeleted(t.Context(), &scope.Infrastructure{Base: scope.Base{Object: p.Object, Placement: p.Placement, Azure: p.Azure}}))
	left := f.secrets()
	require.Len(t, left, 1)
	assert.Equal(t, supplied.Data, left["demo-ca"].Data)
	assert.Empty(t, left["demo-ca"].Finalizers)
}

func TestADeletedAuthorityStaysInUse(t *testing.T) {
	f := newFixture(t)
	before, _ := f.settle()
	require.NoError(t, f.Delete(t.Context(), f.secrets()["demo-ca"]))
	after, _ := f.settle()
	assert.Equal(t, before.Authorities, after.Authorities)
}

func TestNoAuthorityIsMadeForAClusterThatExisted(t *testing.T) {
	for name, existed := range map[string]func(*fixture){
		"its API was seen":     func(f *fixture) { f.machine.Annotations = map[string]string{model.ClusterUIDAnnotation: "uid"} },
		"Azure holds its disk": func(f *fixture) { f.diskTags = f.newPass().Azure.Tags(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, usersAuthority(t, secret.ClusterCA), usersAuthority(t, secret.ServiceAccount))
			existed(f)
			outcome := f.try()
			assert.Equal(t, chain.StateStalled, outcome.State)
			assert.Contains(t, outcome.Message, "restore these Secrets from a backup: demo-etcd, demo-proxy")
			assert.Len(t, f.secrets(), 2)

			require.NoError(t, f.Create(t.Context(), usersAuthority(t, secret.EtcdCA)))
			require.NoError(t, f.Create(t.Context(), usersAuthority(t, secret.FrontProxyCA)))
			f.settle()
		})
	}
}

func TestNoAuthorityIsMadeWhileAzureCannotSay(t *testing.T) {
	f := newFixture(t)
	f.azureDown = true
	assert.NotEqual(t, chain.StateDone, f.try().State)
	assert.Empty(t, f.secrets())
}

func TestADamagedAuthorityStallsAndIsLeftAlone(t *testing.T) {
	other := usersAuthority(t, secret.ClusterCA).Data
	leaf, err := authority.Access{CA: pairOf(other)}.Issue(authority.User{Name: "someone"}, time.Now().Add(time.Hour))
	require.NoError(t, err)
	for _, tc := range []struct {
		purpose secret.Purpose
		damage  map[string][]byte
		later   time.Duration
		want    string
	}{
		{purpose: secret.ClusterCA, damage: map[string][]byte{"tls.key": nil}, want: "tls.key holds no"},
		{purpose: secret.EtcdCA, damage: map[string][]byte{"tls.crt": []byte("nonsense")}, want: "tls.crt holds no certificate"},
		{purpose: secret.FrontProxyCA, damage: map[string][]byte{"tls.key": other["tls.key"]}, want: "not the key of"},
		{purpose: secret.ServiceAccount, damage: map[string][]byte{"tls.key": other["tls.key"]}, want: "not the key of"},
		{purpose: secret.ServiceAccount, damage: map[string][]byte{"tls.crt": nil}, want: "public key"},
		{purpose: secret.ClusterCA, damage: map[string][]byte{"tls.crt": leaf.Cert, "tls.key": leaf.Key}, want: "not the certificate of a CA"},
		{purpose: secret.ClusterCA, later: 11 * clientLife, want: "expired on"},
	} {
		t.Run(string(tc.purpose)+" "+tc.want, func(t *testing.T) {
			damaged := usersAuthority(t, tc.purpose)
			maps.Copy(damaged.Data, tc.damage)
			f := newFixture(t, damaged)
			f.clock.SetTime(f.clock.Now().Add(tc.later))
			before := f.secrets()

			outcome := f.try()
			assert.Equal(t, chain.StateStalled, outcome.State)
			assert.Contains(t, outcome.Message, damaged.Name)
			assert.Contains(t, outcome.Message, tc.want)
			assert.Equal(t, before, f.secrets())
		})
	}
}

func TestADamagedSSHKeyStalls(t *testing.T) {
	f := newFixture(t)
	f.settle()
	f.edit("demo-ssh", func(s *corev1.Secret) { s.Data[sshPublicKey] = []byte("nonsense") })
	outcome := f.try()
	assert.Equal(t, chain.StateStalled, outcome.State)
	assert.Contains(t, outcome.Message, "demo-ssh")
}
