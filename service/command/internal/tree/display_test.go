package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeGetsOnlyTheLinesThatChanged(t *testing.T) {
	var out strings.Builder
	show, o := inDefault.NewDisplay(&out), halfBuilt()
	require.NoError(t, show(o.build("")))
	assert.Contains(t, out.String(), "├─ AzureCluster/network")

	out.Reset()
	o.clusters.Items[0].Status.Conditions = notReady("the pools")
	o.pools.Items = nil
	require.NoError(t, show(o.build("")))
	require.NoError(t, show(o.build("")))
	assert.Equal(t, `Cluster/demo                      Reconciling            1/3 masters, 0/2 workers        the pools
MachinePool/workers               Gone
`, out.String())
}

func TestOnlyAClusterThatWasThereIsGone(t *testing.T) {
	parts := halfBuilt()
	parts.clusters.Items = nil
	var shown []Node
	var states []State
	for _, o := range []*objects{parts, parts, halfBuilt(), parts, parts, {}, parts} {
		roots := o.build("demo")
		markGone(roots, shown)
		if shown = roots; len(roots) > 0 {
			states = append(states, roots[0].State)
		}
	}
	assert.Equal(t, []State{Missing, Missing, Reconciling, Gone, Gone, Missing}, states)
}

func TestATerminalIsRedrawnWithinItsSize(t *testing.T) {
	var out strings.Builder
	s := screen{out: &out, view: inDefault, size: func() (int, int, error) { return 69, 8, nil }}
	require.NoError(t, s.show(halfBuilt().build("")))
	require.NoError(t, s.show(nil))
	assert.Equal(t, `NAME                           STATE        VERSION  PROGRESS
Cluster/demo                   Reconciling           1/3 masters, 0/…
   the masters
├─ AzureCluster/network        Ready                 westeurope, 10.…
├─ AzureMachine/demo-master-0  Stalled               DeploymentIniti…
│     more quota
… and 4 more lines
`+"\x1b[7F\x1b[Jno Azure clusters in namespace default\n", out.String())
}
