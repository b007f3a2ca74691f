package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prommodel "github.com/prometheus/common/model"
)

// metrics are those of one scrape, by name.
type metrics map[string]*dto.MetricFamily

func parseMetrics(text []byte) (metrics, error) {
	parser := expfmt.NewTextParser(prommodel.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// require keeps a metric that has been renamed from being reported as zero.
func (m metrics) require(names ...string) error {
	for _, name := range names {
		if m[name] == nil {
			return fmt.Errorf("the metric %s is not exported", name)
		}
	}
	return nil
}

// sum adds up the series of a counter or gauge.
func (m metrics) sum(name string) float64 { return m.by(name).total() }

// by adds up the series of a counter or gauge that agree in the labels.
func (m metrics) by(name string, labels ...string) counts {
	sums := counts{}
	for _, series := range m[name].GetMetric() {
		values := make([]string, len(labels))
		for _, pair := range series.GetLabel() {
			if i := slices.Index(labels, pair.GetName()); i >= 0 {
				values[i] = pair.GetValue()
			}
		}
		sums[strings.Join(values, "\t")] += series.GetCounter().GetValue() + series.GetGauge().GetValue()
	}
	return sums
}
