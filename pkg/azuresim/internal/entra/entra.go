// Package entra simulates a Microsoft Entra tenant: service principals, and the
// tokens that they get by the client credentials flow.
package entra

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// lifetime does not follow the simulator's speed: clients renew five real minutes ahead.
const lifetime = time.Hour

// Principal is a service principal.
type Principal struct{ Name, ObjectID, ClientID, ClientSecret, FederatedToken string }

// Tenant is a directory of principals.
type Tenant struct {
	ID  string
	url string
	key []byte

	mu         sync.Mutex
	principals map[string]Principal // by client ID and by object ID
	// certificates are the keys of each client ID's registered certificates.
	certificates map[string][]jwt.VerificationKey
}

// NewTenant returns an empty tenant whose authority, and Resource Manager, are at url.
func NewTenant(url string) *Tenant {
	return &Tenant{
		ID: uuid.NewString(), url: url, key: []byte(rand.Text()),
		principals: map[string]Principal{}, certificates: map[string][]jwt.VerificationKey{},
	}
}

// Add creates a principal.
func (t *Tenant) Add(name string) Principal { return t.AddWithID(name, uuid.NewString()) }

// AddWithID creates a principal that has the role assignments of an object ID.
func (t *Tenant) AddWithID(name, objectID string) Principal {
	p := Principal{Name: name, ObjectID: objectID, ClientID: uuid.NewString(), ClientSecret: rand.Text(), FederatedToken: rand.Text()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.principals["client "+p.ClientID], t.principals["object "+p.ObjectID] = p, p
	return p
}

// Has reports whether a principal has this object ID.
func (t *Tenant) Has(objectID string) bool {
	_, ok := t.find("object", objectID)
	return ok
}

func (t *Tenant) find(kind, id string) (Principal, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p, ok := t.principals[kind+" "+strings.ToLower(id)]
	return p, ok
}

// Token returns a principal's token for Resource Manager.
func (t *Tenant) Token(p Principal, validFor time.Duration) string { return t.sign(p, t.url, validFor) }

func (t *Tenant) sign(p Principal, audience string, validFor time.Duration) string {
	claims := jwt.MapClaims{
		"aud": audience, "exp": time.Now().Add(validFor).Unix(),
		"sub": p.ObjectID, "oid": p.ObjectID, "appid": p.ClientID, "tid": t.ID,
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(t.key)
	if err != nil {
		panic(err) // HMAC takes any key.
	}
	return token
}

// Authenticate returns the principal of a request to Resource Manager.
func (t *Tenant) Authenticate(r *http.Request) (Principal, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Principal{}, arm.Errorf(http.StatusUnauthorized, "AuthenticationFailed", "The 'Authorization' header is missing or holds no bearer token.")
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return t.key, nil },
		jwt.WithValidMethods([]string{"HS256"}),
		jwt.WithAudience(t.url, "https://management.azure.com", "https://management.core.windows.net"))
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return Principal{}, arm.Errorf(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token has expired.")
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return Principal{}, arm.Errorf(http.StatusUnauthorized, "InvalidAuthenticationTokenAudience", "The access token is for another audience.")
	case err != nil:
		return Principal{}, arm.Errorf(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
	}
	p, _ := t.find("object", claims.Subject)
	return p, nil
}

// ServeConfiguration answers GET /{tenant}/v2.0/.well-known/openid-configuration.
func (t *Tenant) ServeConfiguration(w http.ResponseWriter, r *http.Request) {
	if !t.serves(w, r) {
		return
	}
	// The issuer must have the host by which the client knows the authority.
	authority := "https://" + r.Host + "/" + t.ID
	send(w, http.StatusOK, map[string]string{
		"issuer":                 authority + "/v2.0",
		"authorization_endpoint": authority + "/oauth2/v2.0/authorize",
		"token_endpoint":         authority + "/oauth2/v2.0/token",
	})
}

// ServeToken answers POST /{tenant}/oauth2/v2.0/token.
func (t *Tenant) ServeToken(w http.ResponseWriter, r *http.Request) {
	if !t.serves(w, r) {
		return
	}
	p, known := t.find("client", r.PostFormValue("client_id"))
	unproven, audience := t.doubt(r, p), ""
	for scope := range strings.FieldsSeq(r.PostFormValue("scope")) {
		if resource, ok := strings.CutSuffix(scope, "/.default"); ok {
			audience = strings.TrimRight(resource, "/")
		}
	}
	switch {
	case r.PostFormValue("grant_type") != "client_credentials":
		refuse(w, http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: The grant type is not supported.")
	case !known:
		refuse(w, http.StatusBadRequest, "unauthorized_client", "AADSTS700016: The application was not found in the directory.")
	case unproven != "":
		refuse(w, http.StatusUnauthorized, "invalid_client", unproven)
	case audience == "":
		refuse(w, http.StatusBadRequest, "invalid_scope", "AADSTS1002012: The scope must end in /.default.")
	default:
		send(w, http.StatusOK, map[string]any{"token_type": "Bearer", "expires_in": lifetime.Seconds(), "access_token": t.sign(p, audience, lifetime)})
	}
}

func (t *Tenant) serves(w http.ResponseWriter, r *http.Request) bool {
	ours := strings.EqualFold(r.PathValue("tenant"), t.ID)
	if !ours {
		refuse(w, http.StatusBadRequest, "invalid_tenant", "AADSTS90002: Tenant '"+r.PathValue("tenant")+"' not found.")
	}
	return ours
}

func refuse(w http.ResponseWriter, status int, code, description string) {
	send(w, status, map[string]string{"error": code, "error_description": description})
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has left needs no answer.
}
