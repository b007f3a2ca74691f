// Package pki makes keys and certificates. Keys are ECDSA P-256, which cost no time to make.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/disk"
)

// Year is how long kubeadm's certificates last by default.
const Year = 365 * 24 * time.Hour

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Read reads a pair from a machine's files.
func Read(files *disk.FS, certFile, keyFile string) (Pair, error) {
	certPEM, certErr := files.ReadFile(certFile)
	keyPEM, keyErr := files.ReadFile(keyFile)
	return Pair{certPEM, keyPEM}, errors.Join(certErr, keyErr)
}

// NewKey returns a new key, also in PEM.
func NewKey() (crypto.Signer, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	return key, encoded, err
}

// NewAuthority returns a new self-signed CA.
func NewAuthority(name string) (Pair, error) {
	key, keyPEM, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name, NotBefore: time.Now().Add(-time.Minute)}, key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{encode(ca.Raw), keyPEM}, nil
}

func encode(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}

// Split returns each certificate of a bundle in PEM, or none if the bundle cannot be read.
func Split(bundle []byte) (all [][]byte) {
	parsed, _ := cert.ParseCertsPEM(bundle)
	for _, certificate := range parsed {
		all = append(all, encode(certificate.Raw))
	}
	return all
}

// First returns the first certificate of a bundle in PEM, or nil.
func First(bundle []byte) []byte {
	if all := Split(bundle); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Client returns the template of a client certificate.
func Client(user string, groups ...string) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
}

// Issue has the pair, a CA, certify a new key.
func (ca Pair) Issue(template *x509.Certificate, validity time.Duration) (Pair, error) {
	key, keyPEM, err := NewKey()
	if err != nil {
		return Pair{}, err
	}
	certPEM, err := ca.Sign(template, key.Public(), validity)
	return Pair{certPEM, keyPEM}, err
}

// Sign has the pair, a CA, certify a public key.
func (ca Pair) Sign(template *x509.Certificate, public crypto.PublicKey, validity time.Duration) ([]byte, error) {
	signer, err := tls.X509KeyPair(ca.Cert, ca.Key)
	switch {
	case err != nil:
		return nil, fmt.Errorf("loading the certificate authority: %w", err)
	case !signer.Leaf.IsCA:
		return nil, fmt.Errorf("certificate %q is not a certificate authority", signer.Leaf.Subject.CommonName)
	}
	leaf := *template
	leaf.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	leaf.NotBefore, leaf.NotAfter = time.Now().Add(-5*time.Minute), time.Now().Add(validity)
	der, err := x509.CreateCertificate(rand.Reader, &leaf, signer.Leaf, public, signer.PrivateKey)
	return encode(der), err
}

// Verify returns why the pair, a CA, does not vouch for a certificate and all these hosts.
func (ca Pair) Verify(certPEM []byte, hosts ...string) error {
	chain, err := cert.ParseCertsPEM(certPEM)
	if err != nil {
		return err
	}
	roots, err := cert.NewPoolFromBytes(ca.Cert)
	if err != nil {
		return err
	}
	_, err = chain[0].Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
	for _, host := range hosts {
		err = errors.Join(err, chain[0].VerifyHostname(host))
	}
	return err
}
