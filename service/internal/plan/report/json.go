// Package report writes a plan out, for people and for programs.
package report

import (
	"encoding/json"
	"io"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/plan"
)

// JSON writes a plan whose lists are all there, so that no program has to test for null.
func JSON(out io.Writer, p *plan.Plan) error {
	whole := *p
	whole.Objects, whole.Ranges, whole.Resources = list(p.Objects), list(p.Ranges), list(p.Resources)
	whole.Machines, whole.Outages, whole.Quotas = list(p.Machines), list(p.Outages), list(p.Quotas)
	whole.Notes, whole.Waits, whole.Problems = list(p.Notes), list(p.Waits), list(p.Problems)
	whole.Unforeseen = list(p.Unforeseen)

	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return microerror.Mask(encoder.Encode(whole))
}

func list[V any](items []V) []V { return append([]V{}, items...) }
