package azure

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

const (
	// az is slow to start, and the SDK's own limit is ten seconds.
	cliTimeout = time.Minute
	// The SDK's pipeline asks for a new token this long before the last expires.
	tokenRenewal = 5 * time.Minute
)

// CLI is the user's `az login`. Its zero value is ready for use. It is for commands that soon
// end: since each run of az takes seconds, a tenant's token is shared, and so is a failure to get one.
type CLI struct {
	mu      sync.Mutex
	tenants map[string]*cliTenant
}

// in returns the source of a tenant's tokens. Without an ID, that is the tenant of az's current subscription.
func (c *CLI) in(tenantID string) (azcore.TokenCredential, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tenantID = strings.ToLower(tenantID)
	if c.tenants[tenantID] == nil {
		az, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: tenantID})
		if err != nil {
			return nil, microerror.Mask(err)
		}
		if c.tenants == nil {
			c.tenants = map[string]*cliTenant{}
		}
		c.tenants[tenantID] = &cliTenant{az: az, id: tenantID}
	}
	return c.tenants[tenantID], nil
}

type cliTenant struct {
	az azcore.TokenCredential
	id string

	mu      sync.Mutex
	token   azcore.AccessToken
	failure error
}

// GetToken implements azcore.TokenCredential.
func (t *cliTenant) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// With claims, Azure has refused the token.
	if t.failure == nil && (time.Until(t.token.ExpiresOn) < tokenRenewal || options.Claims != "") {
		ctx, cancel := context.WithTimeout(ctx, cliTimeout)
		defer cancel()
		var err error
		if t.token, err = t.az.GetToken(ctx, options); err != nil {
			t.failure = t.explain(err)
		}
	}
	return t.token, t.failure
}

// sdkAdditions matches what the SDK puts around the error of az.
var sdkAdditions = regexp.MustCompile(`^AzureCLICredential: (ERROR: )?| To troubleshoot, visit \S+`)

func (t *cliTenant) explain(err error) error {
	if _, missing := exec.LookPath("az"); missing != nil {
		return chain.Stalled(reason.InvalidCredentials, "the program az is not on the PATH: install the Azure CLI, or leave out --az-login")
	}
	login := "az login"
	if t.id != "" {
		login += " --tenant " + t.id
	}
	said, _, _ := strings.Cut(sdkAdditions.ReplaceAllString(err.Error(), ""), "\n")
	return chain.Stalled(reason.InvalidCredentials, "az gave no token (%s): run `%s`", strings.TrimSpace(said), login)
}
