package helm_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMakeImageAndTheDockerfileBuildAlike(t *testing.T) {
	dockerfile, err := os.ReadFile("../Dockerfile")
	require.NoError(t, err)
	commands, err := exec.CommandContext(t.Context(), "make", "-C", "..", "--dry-run", "image", "VERSION=V").Output()
	require.NoError(t, err)
	find := func(text []byte, pattern string) string {
		plain := strings.NewReplacer("\\\n", "", `"`, "", "'", "", "$VERSION", "V").Replace(string(text))
		found := regexp.MustCompile(pattern).FindStringSubmatch(plain)
		require.NotNil(t, found, pattern)
		return strings.Join(strings.Fields(found[1]), " ")
	}
	for inDockerfile, inMakefile := range map[string]string{
		`CGO_ENABLED=0 .* go build (.*) -o `: `CGO_ENABLED=0 .* go build (.*) -o `,
		`COPY --from=build \S+ (\S+)`:        `/azure-operator=(\S+)`,
		`USER (\S+)`:                         `-user (\S+)`,
		`ENTRYPOINT \[(.*)\]`:                `-entrypoint (\S+)`,
		`CMD \[(.*)\]`:                       `-cmd (\S+)`,
	} {
		assert.Equal(t, find(dockerfile, inDockerfile), find(commands, inMakefile))
	}
}
