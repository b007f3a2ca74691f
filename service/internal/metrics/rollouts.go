package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

var (
	rolloutHalted = prometheus.NewDesc("azure_operator_rollout_halted",
		"1 while a RolloutPolicy is halted, and 0 otherwise.", []string{"policy"}, nil)
	rolloutClusters = prometheus.NewDesc("azure_operator_rollout_clusters",
		"The clusters of a RolloutPolicy's wave: all that are selected, and those that are admitted, waiting or skipped.", []string{"policy", "wave", "state"}, nil)
)

func (s scrape) policy(obj *v1alpha1.RolloutPolicy) {
	var halted float64
	if obj.Status.Phase == v1alpha1.RolloutHalted {
		halted = 1
	}
	s.gauge(rolloutHalted, halted, obj.Name)
	for _, wave := range obj.Status.Waves {
		s.gauge(rolloutClusters, float64(wave.Clusters), obj.Name, wave.Name, "selected")
		s.gauge(rolloutClusters, float64(len(wave.Admitted)), obj.Name, wave.Name, "admitted")
		s.gauge(rolloutClusters, float64(wave.Waiting), obj.Name, wave.Name, "waiting")
		s.gauge(rolloutClusters, float64(wave.Skipped), obj.Name, wave.Name, "skipped")
	}
}
