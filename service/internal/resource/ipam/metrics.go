package ipam

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/ipam"
)

// cacheTimeout bounds a scrape's wait for the cache to fill.
const cacheTimeout = 2 * time.Second

var usedRatio = prometheus.NewDesc("azure_operator_ipam_used_ratio",
	"The share of a parent range that can no longer be allocated.",
	[]string{"scope", "parent"}, nil)

// Describe implements prometheus.Collector.
func (m *IPAM) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- usedRatio }

// Collect implements prometheus.Collector. It reads only the cache.
func (m *IPAM) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), cacheTimeout)
	defer cancel()
	all, err := list(ctx, m.deps.Client, client.UnsafeDisableDeepCopy)
	if err != nil {
		return // An invalid metric would fail the whole scrape while the daemon starts.
	}

	type parent struct {
		scope string
		cidr  netip.Prefix
	}
	settings := m.deps.Settings.IPAM
	parents := map[parent]bool{{globalScope, settings.CIDR}: true}
	used := map[string][]netip.Prefix{globalScope: slices.Clone(settings.Reserved)}
	for _, c := range all {
		if c.exclusive() {
			used[c.Spec.Scope] = append(used[c.Spec.Scope], c.cidr())
		}
		if cidr := parse(c.Spec.Parent); cidr.IsValid() {
			parents[parent{c.Spec.Scope, cidr}] = true
		}
	}
	for p := range parents {
		metrics <- prometheus.MustNewConstMetric(usedRatio, prometheus.GaugeValue, ipam.Fullness(p.cidr, used[p.scope]), p.scope, p.cidr.String())
	}
}
