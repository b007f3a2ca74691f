package metrics

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

type hostsSeen []string

func (h *hostsSeen) Increment(_ context.Context, _, _, host string) { *h = append(*h, host) }

func TestWorkloadClustersShareOneHostLabel(t *testing.T) {
	var seen hostsSeen
	for _, host := range []string{"a.example:6443", "10.0.0.1:443", "b.example:6443"} {
		foldedHosts{&seen, "10.0.0.1:443"}.Increment(t.Context(), "200", "GET", host)
	}
	assert.Equal(t, hostsSeen{"workload", "10.0.0.1:443", "workload"}, seen)
}
