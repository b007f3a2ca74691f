package world

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Writes is what a client has seen that wrote to a cluster all along.
type Writes struct {
	// Acknowledged names the ConfigMaps that the API has taken.
	Acknowledged []string
	Failed       int
	// LongestGap is the most time that passed between two of them.
	LongestGap time.Duration
}

// KeepWriting stores a ConfigMap beside those of WriteData ten times a second, until it is stopped.
// After a failure it reads the kubeconfig again, which a rotation replaces.
func (w *World) KeepWriting(cluster string) (stop func() Writes) {
	const pause, timeout = 100 * time.Millisecond, 5 * time.Second
	ctx, cancel := context.WithCancel(w.T.Context())
	workload, prefix := w.Workload(cluster), time.Now().UnixNano()
	var writes Writes
	var writer sync.WaitGroup
	writer.Go(func() {
		last := time.Now()
		for i := 0; ctx.Err() == nil; i++ {
			item := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprintf("stream-%d-%d", prefix, i)}}
			request, done := context.WithTimeout(context.WithoutCancel(ctx), timeout)
			err := workload.Create(request, item)
			done()
			if writes.LongestGap = max(writes.LongestGap, time.Since(last)); err == nil {
				writes.Acknowledged, last = append(writes.Acknowledged, item.Name), time.Now()
			} else if writes.Failed++; ctx.Err() == nil {
				workload = w.Workload(cluster)
			}
			time.Sleep(pause)
		}
	})
	stop = sync.OnceValue(func() Writes {
		cancel()
		writer.Wait()
		assert.NotEmpty(w.T, writes.Acknowledged)
		w.T.Logf("%d writes were acknowledged and %d failed; the longest gap was %s", len(writes.Acknowledged), writes.Failed, writes.LongestGap.Round(10*time.Millisecond))
		return writes
	})
	w.T.Cleanup(func() { stop() })
	return stop
}
