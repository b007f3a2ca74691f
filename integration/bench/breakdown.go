package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// counts are the rows of a table. Tabs separate the columns of a key.
type counts map[string]float64

func (c counts) total() (total float64) {
	for _, n := range c {
		total += n
	}
	return total
}

// since returns what has been counted after an earlier reading.
func (c counts) since(earlier counts) counts {
	added := counts{}
	for key, n := range c {
		if n > earlier[key] {
			added[key] = n - earlier[key]
		}
	}
	return added
}

// save writes the table, with the largest count first.
func (c counts) save(path, heading string, clusters int) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "PER CLUSTER\tCOUNT\t%s\n", heading)
	for _, key := range slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) }) {
		fmt.Fprintf(table, "%.2f\t%.0f\t%s\n", c[key]/float64(clusters), c[key], key)
	}
	return errors.Join(table.Flush(), os.WriteFile(path, text.Bytes(), 0o600))
}

// breakdown says what the requests and reconciles so far were for.
type breakdown struct{ azure, management, workloads, reconciles counts }

func (r *rig) breakdown(ctx context.Context, daemon metrics) (breakdown, error) {
	management, err := r.managementRequests(ctx)
	b := breakdown{azure: counts{}, management: management, workloads: counts{}, reconciles: daemon.by(reconcilesMetric, "controller", "result")}
	for _, request := range r.sim.Requests() {
		b.azure[fmt.Sprintf("%s\t%s\t%d", request.Method, resourceType(request), request.Status)]++
	}
	managementHost := strings.TrimPrefix(r.box.REST().Host, "https://")
	for key, n := range daemon.by(apiCallsMetric, "host", "method", "code") {
		if host, rest, _ := strings.Cut(key, "\t"); host != managementHost {
			b.workloads[rest] += n
		}
	}
	return b, err
}

// managementRequests asks the API server, since the daemon does not count by resource.
func (r *rig) managementRequests(ctx context.Context) (counts, error) {
	const name = "apiserver_request_total"
	text, err := r.getFromAPIServer(ctx, "/metrics")
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	m, err := parseMetrics(text)
	return m.by(name, "verb", "resource", "subresource", "code"), cmp.Or(err, m.require(name))
}

// resourceType returns a request's path without the names in it, such as microsoft.network/virtualnetworks/*/subnets.
func resourceType(request azuresim.Request) string {
	path := strings.ToLower(request.Path)
	provider := ""
	if i := strings.LastIndex(path, "/providers/"); i >= 0 {
		provider, path, _ = strings.Cut(path[i+len("/providers/"):], "/")
	}
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i := 1; i < len(segments); i += 2 {
		segments[i] = "*"
	}
	return strings.Trim(provider+"/"+strings.Join(segments, "/"), "/")
}

// saveBreakdown writes what a phase has added to an earlier breakdown.
func (r *rig) saveBreakdown(ctx context.Context, phase string, earlier breakdown, daemon metrics) error {
	now, err := r.breakdown(ctx, daemon)
	file := func(subject string) string { return r.file(fmt.Sprintf("%s-%s-%s.txt", r.name, phase, subject)) }
	return errors.Join(err,
		now.azure.since(earlier.azure).save(file("azure"), "METHOD\tPATH\tSTATUS", r.clusters),
		now.management.since(earlier.management).save(file("management"), "VERB\tRESOURCE\tSUBRESOURCE\tSTATUS", r.clusters),
		now.workloads.since(earlier.workloads).save(file("workloads"), "METHOD\tSTATUS", r.clusters),
		now.reconciles.since(earlier.reconciles).save(file("reconciles"), "CONTROLLER\tRESULT", r.clusters),
	)
}
