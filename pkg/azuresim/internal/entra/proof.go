package entra

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// AddCertificate registers a new certificate for a client, and returns it with its key, in PEM.
func (t *Tenant) AddCertificate(clientID string) ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: clientID}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.certificates[clientID] = append(t.certificates[clientID], &key.PublicKey)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})...), nil
}

// SignIn returns the object ID of the principal that has the client ID and the secret.
func (t *Tenant) SignIn(clientID, secret string) (string, error) {
	switch p, known := t.find("client", clientID); {
	case !known:
		return "", errors.New("AADSTS700016: the application was not found in the directory")
	case secret != p.ClientSecret:
		return "", errors.New("AADSTS7000215: invalid client secret provided")
	default:
		return p.ObjectID, nil
	}
}

// doubt says why a token request does not prove that it is the principal's, or is "".
func (t *Tenant) doubt(r *http.Request, p Principal) string {
	assertion := strings.TrimSpace(r.PostFormValue("client_assertion"))
	switch {
	case assertion == "" && r.PostFormValue("client_secret") != p.ClientSecret:
		return "AADSTS7000215: Invalid client secret provided."
	case assertion == "" || assertion == p.FederatedToken:
		return ""
	}

	t.mu.Lock()
	keys := jwt.VerificationKeySet{Keys: t.certificates[p.ClientID]}
	t.mu.Unlock()
	_, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return keys, nil },
		jwt.WithValidMethods([]string{"RS256", "PS256"}), jwt.WithExpirationRequired(),
		jwt.WithIssuer(p.ClientID), jwt.WithSubject(p.ClientID), jwt.WithAudience("https://"+r.Host+r.URL.Path))
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return "AADSTS700211: No matching federated identity record found for the presented assertion."
	case err != nil:
		return "AADSTS700027: The client assertion is not signed by a certificate that is registered on the application."
	}
	return ""
}
