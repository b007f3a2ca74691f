package authority

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strconv"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/cluster-api/util/certs"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Access is what a kubeconfig is made from.
type Access struct {
	Cluster, Server string
	// CA signs with its first certificate, and all are trusted.
	CA certs.KeyPair
}

// User is who a client certificate is for.
type User struct {
	// Alias is what the kubeconfig calls the user.
	Alias, Name string
	Groups      []string
}

// Server returns the URL of the API that has this host.
func Server(host string) string {
	return "https://" + net.JoinHostPort(host, strconv.Itoa(model.APIPort))
}

// Kubeconfig returns one with a new client certificate, under the names that Cluster API uses.
func (a Access) Kubeconfig(user User, expires time.Time) ([]byte, error) {
	client, err := a.Issue(user, expires)
	if err != nil {
		return nil, err
	}
	current := user.Alias + "@" + a.Cluster
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{a.Cluster: {Server: a.Server, CertificateAuthorityData: a.CA.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user.Alias: {ClientCertificateData: client.Cert, ClientKeyData: client.Key}},
		Contexts:       map[string]*clientcmdapi.Context{current: {Cluster: a.Cluster, AuthInfo: user.Alias}},
		CurrentContext: current,
	})
}

// Issue returns a new client certificate, and its key.
func (a Access) Issue(user User, expires time.Time) (certs.KeyPair, error) {
	ca, caKey, err := parsePair(a.CA)
	if err != nil {
		return certs.KeyPair{}, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return certs.KeyPair{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: user.Name, Organization: user.Groups},
		NotBefore:   ca.NotBefore, // The masters' clocks may be behind ours.
		NotAfter:    expires,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, ca, key.Public(), caKey)
	if err != nil {
		return certs.KeyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return certs.KeyPair{Cert: pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), Key: keyPEM}, err
}

// Expiry says when a kubeconfig expires. For one that does not give this access, that is the zero time.
func (a Access) Expiry(kubeconfig []byte) time.Time {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return time.Time{}
	}
	current := config.Contexts[config.CurrentContext]
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil || cluster.Server != a.Server || !bytes.Equal(cluster.CertificateAuthorityData, a.CA.Cert) {
		return time.Time{}
	}
	client, _, err := parsePair(certs.KeyPair{Cert: user.ClientCertificateData, Key: user.ClientKeyData})
	if err != nil {
		return time.Time{}
	}
	if bundle, err := cert.ParseCertsPEM(a.CA.Cert); err != nil || client.CheckSignatureFrom(bundle[0]) != nil {
		return time.Time{}
	}
	return client.NotAfter
}
