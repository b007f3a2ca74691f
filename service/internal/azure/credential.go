package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"regexp"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// Cloud is an Azure cloud and the transport that reaches it.
type Cloud struct {
	cloud.Configuration
	// CustomAuthority says that Microsoft does not know the authority, so that asking it is pointless.
	CustomAuthority bool
	Transport       http.RoundTripper
	// Accounts, if set, keeps requests within Azure's limits, and lets what was read be polled for drift.
	Accounts *Accounts
	// Substitute, if set, returns the credential that signs in instead of one.
	Substitute func(Credential) Credential
}

// Credential is an identity and one way to authenticate as it. No other is tried.
type Credential struct {
	TenantID, ClientID string

	Secret             string
	Certificate        []byte
	ManagedIdentity    bool
	FederatedTokenFile string
	CLI                *CLI
}

// Connect returns a backend that calls the cloud as the identity. It signs in on first use.
func (c Cloud) Connect(credential Credential) (Backend, error) {
	if c.Substitute != nil {
		credential = c.Substitute(credential)
	}
	options := azcore.ClientOptions{
		Cloud:     c.Configuration,
		Transport: &http.Client{Transport: c.Transport},
		Retry:     policy.RetryOptions{MaxRetries: -1}, // They sleep.
	}
	tokens, err := credential.tokens(options, c.CustomAuthority)
	if err != nil {
		return nil, microerror.Mask(err)
	}
	p, err := newPipeline(tokens, options)
	if err != nil {
		return nil, err
	}
	p.tenantID, p.clientID, p.accounts = credential.TenantID, credential.ClientID, c.Accounts
	return p, nil
}

// Session is a backend that is kept, with its token, for as long as its credential stays the same.
type Session struct {
	Cloud Cloud

	mu         sync.Mutex
	credential Credential
	backend    Backend
}

// As returns the backend that works with the credential.
func (s *Session) As(credential Credential) (Backend, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.backend == nil || !reflect.DeepEqual(credential, s.credential) {
		backend, err := s.Cloud.Connect(credential)
		if err != nil {
			return nil, err
		}
		s.credential, s.backend = credential, backend
	}
	return s.backend, nil
}

func (c Credential) tokens(options azcore.ClientOptions, noDiscovery bool) (azcore.TokenCredential, error) {
	switch {
	case c.CLI != nil:
		return c.CLI.in(c.TenantID)
	case c.Secret != "":
		return azidentity.NewClientSecretCredential(c.TenantID, c.ClientID, c.Secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case c.Certificate != nil:
		certs, key, err := azidentity.ParseCertificates(c.Certificate, nil)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientCertificateCredential(c.TenantID, c.ClientID, certs, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case c.ManagedIdentity:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if c.ClientID != "" {
			managed.ID = azidentity.ClientID(c.ClientID)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	case c.FederatedTokenFile != "":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: noDiscovery,
			TenantID: c.TenantID, ClientID: c.ClientID, TokenFilePath: c.FederatedTokenFile,
		})
	}
	return nil, errors.New("no client secret, certificate, managed identity or federated token is configured")
}

// Unusable is a backend that answers every request with the reason why it cannot be used.
type Unusable struct{ Reason error }

// Send implements Backend.
func (u Unusable) Send(context.Context, Request) (Response, error) { return Response{}, u.Reason }

var entraCode = regexp.MustCompile(`AADSTS\d+`)

// refusedSignIn returns a stall if err is Microsoft Entra's refusal of the
// credential. Entra's own text differs each time, so only its code is kept.
func refusedSignIn(err error) error {
	if explained, ok := errors.AsType[chain.Outcome](err); ok {
		return explained
	}
	failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !ok || failed.RawResponse == nil || retryable(failed.RawResponse.StatusCode) {
		return nil
	}
	return chain.Stalled(reason.InvalidCredentials,
		"Microsoft Entra refused the credentials (%s): check the identity's tenant ID, client ID, and secret, certificate or federation",
		cmp.Or(entraCode.FindString(failed.Error()), failed.RawResponse.Status))
}
