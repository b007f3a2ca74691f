package faults_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bug is a change to one file of the operator, and how the harness must find it.
type bug struct {
	name, file, old, new string
	// run selects a test, and finding is what that must fail with.
	run, finding string
}

var bugs = []bug{
	{
		name: "death: a half-made set of CAs is made anew", file: "resource/certificates/certificates.go",
		old: "for i, purpose := range missing {",
		new: "if len(pairs) > 0 { return release(ctx, r.deps, p, authorityPurposes...) }; for i, purpose := range missing {",
		run: "Aimed/death/POST.*secrets", finding: "a CA was replaced",
	},
	{
		name: "lost reply: a failed create is repeated under another name", file: "resource/jointoken/jointoken.go",
		old: "if apierrors.IsAlreadyExists(err) {",
		new: `if err != nil { stored, err = secrets.Create(ctx, secretName(p)+"-2", map[string][]byte{secretKey: []byte(value)}) }; if apierrors.IsAlreadyExists(err) {`,
		run: "Aimed/lost/POST.*secrets", finding: "another state than in the clean run",
	},
	{
		name: "refusal: what could not be deleted is forgotten", file: "pass/claims.go",
		old: "errs = append(errs, err); err == nil {", new: "errs = append(errs, err); chain.OutcomeOf(err).State != chain.StatePending {",
		run: "Aimed/refused/DELETE.*firewallRules", finding: "leaked in the firewall",
	},
	{
		name: "chaos: a look wakes nobody", file: "lookout/post.go",
		old: "l.config.Wake(w.key)", new: "_ = w",
		run: "TestChaos/(clean|seeds)", finding: "another state than in the clean run",
	},
	{
		name: "ranges: others' VNets are overlooked", file: "resource/ipam/vnet.go",
		old: "usedByKubernetes(c.Kubernetes), usedByVNets(vnets))", new: "usedByKubernetes(c.Kubernetes))",
		run: "TestSweep/uniform/clean", finding: "ranges overlap",
	},
	{
		name: "ownership: a sweep takes all of a type", file: "azure/owner.go",
		old: "	var errs []error\n	for _, r := range all {", new: "	doomed = func(Resource) bool { return true }\n	var errs []error\n	for _, r := range all {",
		run: "TestSweep/flexible/clean", finding: "something foreign was touched",
	},
	{
		name: "etcd: a master's disk goes before it is copied", file: "resource/masters/upgrade.go",
		old: "if err := r.snapshot(ctx, m, current.Started); err != nil {",
		new: "if err := chain.Join(r.deleteSet(ctx, r.seen.set), r.snapshot(ctx, m, current.Started)); err != nil {",
		run: "TestSweep/masters/clean", finding: "without a copy",
	},
	{
		name: "silence: every pass writes its record", file: "resource/placement/placement.go",
		old: "return deps.Claims(p).Inherit(ctx)",
		new: `return chain.Join(deps.Client.Patch(ctx, p.Common().Object, client.RawPatch(client.Merge.Type(), []byte("{}"))), deps.Claims(p).Inherit(ctx))`,
		run: "TestChaos/clean", finding: "no silence",
	},
}

// overlay returns the file with which the go command builds the bug in, without a change to the source.
func (b bug) overlay(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs("../../service/internal/" + b.file)
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), b.old), "the bug %q no longer fits %s", b.name, b.file)

	dir := t.TempDir()
	planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(planted, []byte(strings.Replace(string(source), b.old, b.new, 1)), 0o600))
	require.NoError(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, path, planted), 0o600))
	return overlay
}

func TestPlantedBugsAreFound(t *testing.T) {
	for _, b := range bugs {
		overlay := b.overlay(t)
		t.Run(b.name, func(t *testing.T) {
			onlyInFull(t)
			t.Parallel()
			args := []string{"test", "-overlay", overlay, "-vet", "off", "-count", "1", ".", "-all", "-seeds", "1", "-run", b.run}
			if aim, aimed := strings.CutPrefix(b.run, "Aimed/"); aimed {
				args = append(args[:len(args)-1], "TestAimed", "-aim", aim)
			}
			cmd := exec.CommandContext(t.Context(), "go", args...)
			cmd.Env = append(os.Environ(), "PATIENCE=90s")
			out, err := cmd.CombinedOutput()
			require.Error(t, err, "the bug went unnoticed")
			assert.Contains(t, string(out), b.finding)
			if !strings.HasSuffix(b.run, "/clean") {
				assert.NotRegexp(t, `FAIL: \w+/clean`, string(out), "the bug shows without a fault")
			}
		})
	}
}
