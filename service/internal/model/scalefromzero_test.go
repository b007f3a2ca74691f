package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	labelTag = "k8s.io_cluster-autoscaler_node-template_label_"
	taintTag = "k8s.io_cluster-autoscaler_node-template_taint_"
)

func TestLabelsAndTaintsBecomeTheTagsThatTheAutoscalerReads(t *testing.T) {
	for name, c := range map[string]struct {
		own     model.Tags
		labels  map[string]string
		taints  []corev1.Taint
		want    model.Tags
		omitted []string
	}{
		"slashes and underscores are escaped in keys only": {
			labels: map[string]string{"example.com/gpu_type": "a_100", "empty": ""},
			taints: []corev1.Taint{{Key: "example.com/only_for", Value: "ml", Effect: "NoSchedule"}, {Key: "spot", Effect: "PreferNoSchedule"}},
			want: model.Tags{
				labelTag + "example.com_gpu~2type": "a_100", labelTag + "empty": "",
				taintTag + "example.com_only~2for": "ml:NoSchedule", taintTag + "spot": ":PreferNoSchedule",
			},
		},
		"the user's tags win, in any case": {
			own: model.Tags{"team": "shop", labelTag + "Tier": "own"}, labels: map[string]string{"tier": "web"},
			want: model.Tags{"team": "shop", labelTag + "Tier": "own"},
		},
		"Azure cannot tell keys apart by case": {
			labels: map[string]string{"tier": "a", "Tier": "b"},
			want:   model.Tags{labelTag + "Tier": "b"}, omitted: []string{"label tier"},
		},
		"of a key's effects, one that keeps pods out stays": {
			taints: []corev1.Taint{{Key: "a", Effect: "PreferNoSchedule"}, {Key: "a", Effect: "NoExecute"}},
			want:   model.Tags{taintTag + "a": ":NoExecute"}, omitted: []string{"taint a:PreferNoSchedule"},
		},
		"what Azure would refuse is left out": {
			labels: map[string]string{"a?": "b", "long": strings.Repeat("x", 257)},
			want:   model.Tags{}, omitted: []string{"label a?", "label long"},
		},
	} {
		tags, omitted := model.ScaleFromZeroTags(c.own, c.labels, c.taints)
		assert.Equal(t, c.want, tags, name)
		assert.Equal(t, c.omitted, omitted, name)
	}
}

func TestATaintGetsTheLastFreeTag(t *testing.T) {
	own := model.Tags{}
	for i := range model.MaxTags - 1 {
		own[fmt.Sprint("tag", i)] = ""
	}
	tags, omitted := model.ScaleFromZeroTags(own, map[string]string{"a": "b"}, []corev1.Taint{{Key: "z", Effect: "NoSchedule"}})
	assert.Len(t, tags, model.MaxTags)
	assert.Contains(t, tags, taintTag+"z")
	assert.Equal(t, []string{"label a"}, omitted)
	assert.Len(t, own, model.MaxTags-1, "the argument is not changed")
}
