package guest_test

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/pki"
)

const inPKI = "cd /etc/kubernetes/pki\n"

func gateway(call, body string) string {
	return "curl -sf --cacert etcd/ca.crt --cert apiserver-etcd-client.crt --key apiserver-etcd-client.key -d '" + body + "' https://127.0.0.1:2379/v3/" + call
}

// retry runs a script until it succeeds.
func (v vm) retry(t *testing.T, script string) {
	t.Helper()
	require.Eventually(t, func() bool {
		stdout, _ := v.Run(t.Context(), inPKI+script+" >/dev/null && echo done")
		return stdout == "done\n"
	}, patience, tick, script)
}

func TestALightClusterMovesToASecondMaster(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	first := c.master(4, initScript)
	c.installAddons(t, first)
	c.boot(c.worker("early", 10, token, c.caPin, ""))
	c.write(t, "before")
	second := c.master(5, joinScript)
	c.awaitReadiness(t, "master-5", corev1.ConditionTrue)

	members := second.output(t, inPKI+gateway("cluster/member/list", "{}"))
	id := regexp.MustCompile(`\{"ID":"(\d+)","name":"master-4","peerURLs":\["https://10.0.0.4:2380"\],"clientURLs":\["https://10.0.0.4:2379"\]\}`).FindStringSubmatch(members)
	require.NotNil(t, id, members)
	second.retry(t, gateway("cluster/member/remove", `{"ID":"`+id[1]+`"}`))
	first.await(t, "permanently removed")
	first.PowerOff()

	c.awaitReadiness(t, "master-4", corev1.ConditionUnknown)
	assert.Equal(t, "configmap/before\n", second.output(t, asRoot+"kubectl get cm before -o name"))
	require.NoError(t, c.api.CoreV1().Nodes().Delete(t.Context(), "master-4", metav1.DeleteOptions{}))
	c.boot(c.worker("late", 11, token, c.caPin, ""))
	require.Eventually(t, func() bool { return c.readyNodes(t) == 3 }, patience, tick, "kubelets, controllers and add-ons go on")
}

func TestLightMastersServeOnlyWithAQuorumThatTrustsEachOther(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	first, second := c.master(4, initScript), c.master(5, joinScript)
	c.write(t, "before")
	requireNoAPI := func() {
		t.Helper()
		require.Error(t, c.api.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(t.Context()).Error())
	}
	second.output(t, inPKI+"cp etcd/ca.crt good.crt; cp front-proxy-ca.crt etcd/ca.crt")
	second.PowerOff()
	requireNoAPI()
	first.PowerOff()

	first, second = c.boot(first.spec), c.boot(second.spec)
	second.await(t, "rejected connection with a peer")
	requireNoAPI()
	second.output(t, inPKI+"cp good.crt etcd/ca.crt")
	second.PowerOff()
	c.boot(second.spec)
	first.retry(t, asRoot+"kubectl get cm before")
	c.write(t, "after")
}

func TestALightAPIAcceptsTheTokensOfTheKeysThatItLists(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	master := c.master(4, initScript)
	issued, err := c.api.CoreV1().ServiceAccounts("kube-system").CreateToken(t.Context(), "kube-proxy", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	config := rest.CopyConfig(c.rest)
	config.BearerToken, config.CertData, config.KeyData = issued.Status.Token, nil, nil

	for keys, want := range map[string]metav1.StatusReason{
		"front-proxy-ca.crt ca.crt": metav1.StatusReasonForbidden, "front-proxy-ca.crt": metav1.StatusReasonUnauthorized,
	} {
		master.output(t, inPKI+"cp front-proxy-ca.key sa.key; cat "+keys+" >sa.pub")
		master.PowerOff()
		master = c.boot(master.spec)
		master.retry(t, asRoot+"kubectl get --raw /readyz")
		assert.Equal(t, want, reasonOf(kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})), keys)
	}
}

func TestKubeadmAndTheControllerManagerTakeOneCertificateOfABundle(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guest.Config{Light: true})
	const (
		generate = "kubeadm init phase kubeconfig admin --config /etc/init.yaml"
		widen    = `sed -i "s|certificate-authority-data: .*|certificate-authority-data: $(base64 -w0 %s)|" ../admin.conf` + "\n"
	)
	next, err := pki.NewAuthority("next")
	require.NoError(t, err)
	c.backends.Store(netip.MustParseAddr("10.0.0.4"), true)
	master := c.master(4, inPKI+"echo "+base64.StdEncoding.EncodeToString(next.Cert)+" | base64 -d >next.crt; cp ca.crt signer.crt; cat next.crt >>ca.crt\n"+initScript)
	embedded := func() string {
		access, err := kube.Parse([]byte(master.output(t, "cat /etc/kubernetes/admin.conf")), nil)
		require.NoError(t, err)
		return string(access.CA)
	}
	master.await(t, "expected 1 certificate, found 2")
	assert.Equal(t, string(c.rest.CAData), embedded())

	master.output(t, inPKI+fmt.Sprintf(widen, "ca.crt")+generate)
	assert.Equal(t, string(c.rest.CAData)+string(next.Cert), embedded())

	_, stderr := master.Run(t.Context(), inPKI+"cat next.crt signer.crt >reversed.crt\n"+fmt.Sprintf(widen, "reversed.crt")+generate)
	assert.Contains(t, stderr, "does not contain a trusted CA")
}
