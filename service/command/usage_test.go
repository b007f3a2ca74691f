package command_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVersionNamesTheBuild(t *testing.T) {
	assert.Regexp(t, `^azure-operator \S+ go1\.\S+ \w+/\w+\n$`, newShell(t).succeeds(t, "azure-operator version"))
}

func TestAMistakeFailsWithItsCause(t *testing.T) {
	sh := newShell(t)
	for args, want := range map[string]string{
		"demon":                           "Did you mean this?\n\tdaemon",
		"daemon":                          "--service.installation is required",
		"daemon --resync 1m":              "unknown flag: --resync; see `azure-operator daemon --help`",
		"daemon --service.installation x": "no management cluster is configured",
		"status --kubeconfig nowhere":     "nowhere: no such file",
		"status -o yaml":                  `--output "yaml" is not text, wide or json`,
		"status demo -l env=test":         "either a cluster's name or -l",
		"status -l =":                     "--selector: ",
		"sandbox":                         "--dir is required",
		"sandbox --dir ~/s --speed 0":     "--speed must be a number above zero",
		"sandbox --dir ~/s --assets ~":    "make tools",
		"sandbox --dir ~/s -f docs":       "docs holds no objects",

		"sandbox --dir ~/s --machines podman":              `--machines is simulated or docker, not "podman"`,
		"sandbox --dir ~/s --machines Docker --light":      "choose one",
		"sandbox --dir ~/s --image busybox":                "need --machines docker",
		"sandbox --dir ~/s --service.ipam.subnetprefix 30": "--service.ipam.subnetprefix /30 is smaller",
	} {
		assert.Contains(t, sh.fails(t, "azure-operator "+args), want, args)
	}
}

func TestAFailureIsJSONIfThatWasAskedFor(t *testing.T) {
	sh := newShell(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	kubeconfig := "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '" + gone.URL + "'}}]}"
	require.NoError(t, os.WriteFile(filepath.Join(sh.home, "kubeconfig"), []byte(kubeconfig), 0o600))
	const plan = "plan -f docs/examples/cluster.yaml "

	for args, want := range map[string]string{
		"plan --no-such-flag -o json":              "unknown flag",
		"plan -Z --prune=maybe --output=JSON":      "unknown shorthand flag",
		"plan -ojson -f":                           "needs an argument",
		"plan -o json cluster.yaml":                "unexpected argument",
		"plan -o json":                             "-f is required",
		"plan -o json -f nowhere":                  "no such file",
		"plan -o json -k docs":                     "kustomization.yaml",
		plan + "-o json --prune --delete":          "neither --prune",
		plan + "-o json -l '=='":                   "--selector",
		plan + "-o json":                           "settings are missing",
		"status -o json --kubeconfig ~/kubeconfig": "connection refused",
		plan + "-o json --service.installation x --kubeconfig ~/kubeconfig": "connection refused",
	} {
		var printed struct{ Problems []struct{ Message string } }
		require.NoError(t, json.Unmarshal([]byte(sh.fails(t, "azure-operator "+args+" 2>/dev/null")), &printed), args)
		require.Len(t, printed.Problems, 1, args)
		assert.Contains(t, printed.Problems[0].Message, want, args)
	}
	assert.Empty(t, sh.fails(t, "azure-operator plan --no-such-flag -f json 2>/dev/null"))
}
