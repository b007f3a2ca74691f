package workload

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// EditConfigMap writes a ConfigMap's data if edit changes it. edit gets nil if there is no such ConfigMap, and none is made.
func EditConfigMap(ctx context.Context, c client.Client, namespace, name string, edit func(data map[string]string) error) error {
	var config corev1.ConfigMap
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &config); client.IgnoreNotFound(err) != nil {
		return Explain(err)
	}
	before := maps.Clone(config.Data)
	if err := edit(config.Data); err != nil || maps.Equal(before, config.Data) {
		return err
	}
	return Explain(c.Update(ctx, &config))
}
