package model

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The cluster autoscaler's Azure provider predicts a node of an empty scale set from tags with these prefixes.
const (
	labelTagPrefix = "k8s.io_cluster-autoscaler_node-template_label_"
	taintTagPrefix = "k8s.io_cluster-autoscaler_node-template_taint_"
)

// tagEscaper is the autoscaler's way to write a slash, which no tag's name may hold.
var tagEscaper = strings.NewReplacer("/", "_", "_", "~2")

// ScaleFromZeroTags returns a Uniform set's own tags, which win, and those that tell the
// cluster autoscaler its nodes' labels and taints. omitted names each label and taint that
// has no tag: it is invalid, its tag's name is taken, or the set has MaxTags. That is no
// error, since the pool works all the same once it has a node.
func ScaleFromZeroTags(own Tags, labels map[string]string, taints []corev1.Taint) (tags Tags, omitted []string) {
	tags = Tags{}
	maps.Copy(tags, own)
	add := func(kind, prefix, key, value, suffix string) {
		name := prefix + tagEscaper.Replace(key)
		// Valid keys and values are within Azure's limits for a tag's length and characters.
		valid := len(validation.IsQualifiedName(key)) == 0 && len(validation.IsValidLabelValue(value)) == 0
		switch {
		case own.hasName(name):
		case !valid || tags.hasName(name) || len(tags) >= MaxTags:
			omitted = append(omitted, kind+" "+key+suffix)
		default:
			tags[name] = value + suffix
		}
	}
	// Taints that keep pods out come first: without its tag, nodes are added for pods that cannot run on them.
	for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule} {
		for _, taint := range taints {
			if taint.Effect == effect {
				add("taint", taintTagPrefix, taint.Key, taint.Value, ":"+string(effect))
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		add("label", labelTagPrefix, key, labels[key], "")
	}
	return tags, omitted
}

// hasName ignores case, as Azure does.
func (t Tags) hasName(name string) bool {
	for other := range t {
		if strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}
