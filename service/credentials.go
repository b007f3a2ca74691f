package service

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/plan/standin"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// newBackends lends the daemon's own identity to the namespaces that may use it.
// Its files are read for each reconcile, so a rotated Secret needs no restart.
func newBackends(settings flag.Azure, cloud azure.Cloud) (azure.Backends, error) {
	session := &azure.Session{Cloud: cloud}
	own := func() (azure.Backend, error) {
		credential, err := readCredential(settings)
		if err != nil {
			return nil, err
		}
		return session.As(credential)
	}
	// A daemon that lends its identity to nobody needs none.
	if _, err := own(); err != nil && len(settings.Namespaces) > 0 {
		return nil, microerror.Mask(fmt.Errorf("the Azure credentials (--service.azure.*): %w", err))
	}
	return func(namespace string) azure.Backend {
		if trusts(settings, namespace) {
			backend, err := own()
			if err != nil {
				return azure.Unusable{Reason: chain.Stalled(reason.InvalidCredentials, "the operator's own Azure credentials cannot be used: %v", err)}
			}
			return backend
		}
		return azure.Unusable{Reason: chain.Stalled(reason.NamespaceNotAllowed,
			"the namespace %s may not use the operator's Azure identity: set spec.identityRef, or add it to --service.azure.namespaces", namespace)}
	}, nil
}

func trusts(settings flag.Azure, namespace string) bool {
	return slices.Contains(settings.Namespaces, namespace) || slices.Contains(settings.Namespaces, flag.AllNamespaces)
}

func readCredential(settings flag.Azure) (azure.Credential, error) {
	if settings.CLI {
		return azure.Credential{TenantID: settings.TenantID}, nil // The settings may name files of the daemon's pod.
	}
	secret, secretErr := readOptional(settings.ClientSecretFile)
	certificate, certificateErr := readOptional(settings.ClientCertificateFile)
	return azure.Credential{
		TenantID:           settings.TenantID,
		ClientID:           settings.ClientID,
		Secret:             strings.TrimSpace(cmp.Or(settings.ClientSecret, string(secret))),
		Certificate:        certificate,
		ManagedIdentity:    settings.ManagedIdentity,
		FederatedTokenFile: settings.FederatedTokenFile,
	}, microerror.Mask(errors.Join(secretErr, certificateErr))
}

func readOptional(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return os.ReadFile(path)
}

func cloudOf(settings flag.Azure, transport http.RoundTripper) azure.Cloud {
	known := map[string]cloud.Configuration{
		flag.PublicCloud: cloud.AzurePublic, flag.ChinaCloud: cloud.AzureChina, flag.USGovernmentCloud: cloud.AzureGovernment,
	}[settings.Cloud]
	arm := known.Services[cloud.ResourceManager]
	return azure.Cloud{
		Configuration: cloud.Configuration{
			ActiveDirectoryAuthorityHost: cmp.Or(settings.AuthorityHost, known.ActiveDirectoryAuthorityHost),
			Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {
				Endpoint: cmp.Or(settings.ResourceManager, arm.Endpoint),
				Audience: cmp.Or(settings.Audience, settings.ResourceManager, arm.Audience),
			}},
		},
		CustomAuthority: settings.AuthorityHost != "",
		Transport:       transport,
		Accounts:        &azure.Accounts{},
	}
}

// substitute returns how a plan signs in instead of an identity, in that identity's tenant: as the user if they
// ask for that, and else as the settings' own identity if the Secret of the other cannot be read.
func substitute(settings flag.Azure) func(azure.Credential) azure.Credential {
	cli := &azure.CLI{}
	return func(c azure.Credential) azure.Credential {
		if settings.CLI {
			return azure.Credential{TenantID: c.TenantID, CLI: cli}
		}
		if c.Secret != standin.Value && string(c.Certificate) != standin.Value {
			return c
		}
		own, _ := readCredential(settings) // The settings' files have been checked.
		own.TenantID = c.TenantID
		return own
	}
}
