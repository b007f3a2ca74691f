package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/internal/scenario"
)

const identity = `---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: team}
spec: {type: ServicePrincipal, tenantID: %s, clientID: 11111111-1111-1111-1111-111111111111, clientSecret: {name: team}, allowedNamespaces: {}}
`

func TestAPlanSignsInAsSomeoneElseThanTheIdentities(t *testing.T) {
	scenario.Long(t)
	p := newPlanner(t).withoutSecrets()
	cluster := example(t, "cluster.yaml")
	withIdentity := func(tenant string) string {
		const ref = "  identityRef: {kind: AzureClusterIdentity, name: team}\n"
		return edit(t, cluster, "  name: demo\nspec:\n  location: westeurope\n", "  name: demo\nspec:\n  location: westeurope\n"+ref) + fmt.Sprintf(identity, tenant)
	}

	t.Log("the settings' identity stands in for one whose Secret may not be read")
	assert.Len(t, p.plan(withIdentity(p.Sim.TenantID())).Machines, 3)

	bin := t.TempDir()
	calls := filepath.Join(bin, "calls")
	// These are the chart's settings, whose file only the daemon's pod has.
	p.environment = slices.DeleteFunc(p.environment, func(variable string) bool { return strings.Contains(variable, "CLIENTSECRET") })
	p.environment = append(p.environment, "PATH="+bin, "AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRETFILE="+filepath.Join(bin, "absent"))
	_, failure, exit := p.run(cluster, "--az-login")
	assert.Equal(t, 1, exit)
	assert.Contains(t, failure, "the program az is not on the PATH")

	az := func(script string) {
		require.NoError(t, os.WriteFile(filepath.Join(bin, "az"), []byte("#!/bin/sh\necho \"$@\" >>"+calls+"\n"+script+"\n"), 0o700))
		require.NoError(t, os.WriteFile(calls, nil, 0o600))
	}
	az(`echo "ERROR: Please run 'az login' to setup account." >&2; exit 1`)
	_, failure, exit = p.run(cluster, "--az-login")
	assert.Equal(t, 1, exit)
	assert.Contains(t, failure, "az gave no token (Please run 'az login' to setup account.): run `az login --tenant "+p.Sim.TenantID()+"`")

	const otherTenant = "22222222-2222-2222-2222-222222222222"
	for tenant, manifests := range map[string]string{p.Sim.TenantID(): cluster, otherTenant: withIdentity(otherTenant)} {
		az(fmt.Sprintf(`echo '{"accessToken": "%s", "expires_on": %d}'`, p.Sim.Token(), time.Now().Add(time.Hour).Unix()))
		assert.Len(t, p.plan(manifests, "--az-login").Machines, 3)
		called, err := os.ReadFile(calls)
		require.NoError(t, err)
		assert.Regexp(t, `^account get-access-token .* --tenant `+tenant+`\n$`, string(called), "once, and for the identity's tenant")
	}
}
