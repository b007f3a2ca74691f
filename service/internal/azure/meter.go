package azure

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/prometheus/client_golang/prometheus"
)

// meteredSubscriptions bounds the series, since any tenant can name any subscription. Later ones are counted as "other".
const meteredSubscriptions = 1000

var subscriptionInPath = regexp.MustCompile(`(?i)^/subscriptions/([-0-9a-f]{36})(?:/|$)`)

// meter is a transport that counts the requests which it carries.
type meter struct {
	next                http.RoundTripper
	requests, throttled *prometheus.CounterVec

	mu            sync.Mutex
	subscriptions map[string]bool
}

// Metered returns a transport that counts requests in metrics, and hands them to next.
func Metered(next http.RoundTripper, metrics prometheus.Registerer) http.RoundTripper {
	m := &meter{
		next: next,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "azure_operator_azure_requests_total",
			Help: "Requests to Azure. Sign-ins have no subscription, and a request without a reply has the status none.",
		}, []string{"subscription", "method", "status"}),
		throttled: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "azure_operator_azure_throttled_total",
			Help: "Requests that Azure refused because of a rate limit.",
		}, []string{"subscription"}),
		subscriptions: map[string]bool{},
	}
	metrics.MustRegister(m.requests, m.throttled)
	return m
}

func (m *meter) RoundTrip(req *http.Request) (*http.Response, error) {
	subscription := m.subscriptionOf(req)
	// Exported at zero from the first request on, or rate() would miss the first refusal.
	throttled := m.throttled.WithLabelValues(subscription)

	status := "none"
	resp, err := m.next.RoundTrip(req)
	if err == nil {
		status = strconv.Itoa(resp.StatusCode)
		if isRateLimit(resp) {
			throttled.Inc()
		}
	}
	m.requests.WithLabelValues(subscription, req.Method, status).Inc()
	return resp, err
}

func (m *meter) subscriptionOf(req *http.Request) string {
	match := subscriptionInPath.FindStringSubmatch(req.URL.Path)
	if match == nil {
		return ""
	}
	subscription := strings.ToLower(match[1])
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.subscriptions[subscription] && len(m.subscriptions) >= meteredSubscriptions {
		return "other"
	}
	m.subscriptions[subscription] = true
	return subscription
}

func isRateLimit(resp *http.Response) bool {
	if resp.StatusCode != http.StatusTooManyRequests {
		return false
	}
	body, _ := runtime.Payload(resp) // It leaves the body readable. The caller meets a broken one too.
	return errorOf(Response{Status: resp.StatusCode, Body: body}).throttled()
}
