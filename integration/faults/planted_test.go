package faults_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// edit replaces a text in a file under service/internal.
type edit struct{ file, old, new string }

// bug is a change to the operator, and how the harness must find it.
type bug struct {
	name  string
	edits []edit
	// run selects a test, and finding is what that must fail with.
	run, finding string
}

var bugs = []bug{
	{
		name: "crash: a half-made set of CAs is generated again",
		edits: []edit{{
			"resource/certificates/certificates.go",
			"for i, purpose := range missing {",
			"if len(stored) > 0 { return release(ctx, r.deps, p, authority.Purposes...) }; for i, purpose := range missing {",
		}},
		run: "Aimed/crash/POST.*secrets", finding: "a CA was replaced",
	},
	{
		name: "lost response: a failed create is repeated under another name",
		edits: []edit{{
			"resource/jointoken/jointoken.go",
			"if apierrors.IsAlreadyExists(err) {",
			`if err != nil { stored, err = secrets.Create(ctx, secretName(p)+"-2", map[string][]byte{secretKey: []byte(value)}) }; if apierrors.IsAlreadyExists(err) {`,
		}},
		run: "Aimed/lost/POST.*secrets", finding: "another state than in the clean run",
	},
	{
		name: "refusal: what could not be deleted is forgotten",
		edits: []edit{{
			"scope/ownedids.go",
			"errs = append(errs, err); err == nil {",
			"errs = append(errs, err); chain.OutcomeOf(err).State != chain.StatePending {",
		}},
		run: "Aimed/refused/DELETE.*firewallRules", finding: "leaked in the firewall",
	},
	{
		name: "chaos: polling queues no object",
		edits: []edit{{
			"drift/poller.go",
			"d.config.Enqueue(w.key)",
			"_ = w",
		}},
		run: "TestChaos/(clean|seeds)", finding: "another state than in the clean run",
	},
	{
		name: "ranges: others' VNets are overlooked",
		edits: []edit{{
			"resource/ipam/global.go",
			"avoidedRanges(f, length, survey.ranges, specs)",
			"avoidedRanges(f, length, specs)",
		}},
		run: "TestSweep/uniform/clean", finding: "ranges overlap",
	},
	{
		name: "ownership: deletion takes all of a type",
		edits: []edit{{
			"azure/owner.go",
			"	var errs []error\n	for _, r := range all {",
			// A master's spare NICs are deleted while it is created, so with NICs no cluster would come up.
			"	if t != model.NetworkInterfaces { selected = func(Resource) bool { return true } }\n	var errs []error\n	for _, r := range all {",
		}},
		run: "TestSweep/flexible/clean", finding: "something foreign was touched",
	},
	{
		name: "etcd: an upgrade takes no snapshot, and the disk goes with its VM",
		edits: []edit{{
			"resource/masters/replace.go",
			`if r.in.record.ClusterUID != "" && (r.in.mustGo(m) || current.Cause == model.ScaledIn) {`,
			"if false {",
		}, {
			"resource/masters/surge.go",
			"s.snapshots.take(ctx, m, s.in.record.Replacement.Started)",
			"ctx.Err()",
		}, {
			"vm/master.go",
			"DiskDeleteOptionTypesDetach",
			"DiskDeleteOptionTypesDelete",
		}},
		run: "TestSweep/masters/clean", finding: "without a copy",
	},
	{
		name: "idle: every reconcile writes",
		edits: []edit{{
			"resource/placement/placement.go",
			"return adoptOwnedIDs(ctx, deps, p.Common())",
			`return chain.Join(deps.Client.Patch(ctx, p.Common().Object, client.RawPatch(client.Merge.Type(), []byte("{}"))), adoptOwnedIDs(ctx, deps, p.Common()))`,
		}},
		run: "TestChaos/clean", finding: "not idle",
	},
}

// overlay returns the file with which the go command builds the bug in, without a change to the source.
func (b bug) overlay(t *testing.T) string {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	for _, e := range b.edits {
		path, err := filepath.Abs("../../service/internal/" + e.file)
		require.NoError(t, err)
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), e.old), "the bug %q no longer fits %s", b.name, e.file)
		replace[path] = filepath.Join(dir, filepath.Base(path))
		require.NoError(t, os.WriteFile(replace[path], []byte(strings.Replace(string(source), e.old, e.new, 1)), 0o600))
	}
	content, err := json.Marshal(struct{ Replace map[string]string }{replace})
	require.NoError(t, err)
	overlay := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(overlay, content, 0o600))
	return overlay
}

func TestPlantedBugsAreFound(t *testing.T) {
	for _, b := range bugs {
		overlay := b.overlay(t)
		t.Run(b.name, func(t *testing.T) {
			onlyInFull(t)
			t.Parallel()
			args := []string{"test", "-tags", "kustomize_disable_go_plugin_support", "-overlay", overlay, "-vet", "off", "-count", "1", ".", "-all", "-seeds", "1", "-run", b.run}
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
