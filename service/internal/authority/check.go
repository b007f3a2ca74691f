package authority

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
)

// Check says why kubeadm would refuse a pair, which on a VM would show
// only as a master that never comes up. Its errors quote no key material.
func Check(purpose secret.Purpose, pair certs.KeyPair, now time.Time) error {
	if purpose == secret.ServiceAccount {
		public, err := keyutil.ParsePublicKeysPEM(pair.Cert)
		if err != nil {
			return errors.New("tls.crt holds no RSA or ECDSA public key in PEM")
		}
		_, err = keyOf(public[0], pair.Key)
		return err
	}
	ca, _, err := parsePair(pair)
	switch {
	case err != nil:
		return err
	case !ca.IsCA:
		return errors.New("tls.crt is not the certificate of a CA")
	case now.After(ca.NotAfter):
		return fmt.Errorf("tls.crt expired on %s", ca.NotAfter.Format(time.DateOnly))
	}
	return nil
}

// parsePair returns the first certificate of a pair, and its key.
func parsePair(pair certs.KeyPair) (*x509.Certificate, crypto.Signer, error) {
	bundle, err := cert.ParseCertsPEM(pair.Cert)
	if err != nil {
		return nil, nil, errors.New("tls.crt holds no certificate in PEM")
	}
	key, err := keyOf(bundle[0].PublicKey, pair.Key)
	return bundle[0], key, err
}

// keyOf reads the private key that belongs to public.
func keyOf(public crypto.PublicKey, keyPEM []byte) (crypto.Signer, error) {
	parsed, _ := keyutil.ParsePrivateKeyPEM(keyPEM)
	switch key := parsed.(type) {
	case *rsa.PrivateKey:
		if key.PublicKey.Equal(public) {
			return key, nil
		}
	case *ecdsa.PrivateKey:
		if key.PublicKey.Equal(public) {
			return key, nil
		}
	default:
		return nil, errors.New("tls.key holds no unencrypted RSA or ECDSA private key in PEM")
	}
	return nil, errors.New("tls.key is not the key of tls.crt")
}

// Expiry returns when a CA's certificate expires. It is zero for the service account key, which never does.
func Expiry(pair certs.KeyPair) time.Time {
	bundle, err := cert.ParseCertsPEM(pair.Cert)
	if err != nil {
		return time.Time{}
	}
	return bundle[0].NotAfter
}
