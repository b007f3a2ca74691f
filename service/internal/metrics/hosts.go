package metrics

import (
	"context"

	clientmetrics "k8s.io/client-go/tools/metrics"
)

// FoldHosts has client-go count the requests to every host but one under the host "workload".
// Each cluster would otherwise leave several series behind. Call it once, before any request.
func FoldHosts(management string) {
	clientmetrics.RequestResult = foldedHosts{clientmetrics.RequestResult, management}
}

type foldedHosts struct {
	next       clientmetrics.ResultMetric
	management string
}

func (f foldedHosts) Increment(ctx context.Context, code, method, host string) {
	if host != f.management {
		host = "workload"
	}
	f.next.Increment(ctx, code, method, host)
}
