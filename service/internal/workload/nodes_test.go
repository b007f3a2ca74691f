package workload

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/chain"
)

// listPages lists the nodes of a server that has so many pages, of one node each.
func listPages(t *testing.T, pages int) (Nodes, error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, strconv.Itoa(nodesPerPage), r.FormValue("limit"))
		page, _ := strconv.Atoi(r.FormValue("continue"))
		next := strconv.Itoa(page + 1)
		if page+1 == pages {
			next = ""
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "NodeList", "metadata": {"continue": %q}, "items": [{"metadata": {"name": "node-%d"}}]}`, next, page)
	}))
	defer server.Close()
	return ListNodes(t.Context(), servedAt(server.URL, server.Certificate()), demo)
}

func TestNodesComeFromEveryPage(t *testing.T) {
	nodes, err := listPages(t, maxNodePages)
	require.NoError(t, err)
	assert.Len(t, nodes, maxNodePages)
}

func TestAListOfNodesWithoutAnEndIsGivenUp(t *testing.T) {
	nodes, err := listPages(t, math.MaxInt)
	assert.Equal(t, "TooManyNodes", chain.OutcomeOf(err).Reason)
	assert.Nil(t, nodes, "a part would make the other machines look as if they had never joined")
}
