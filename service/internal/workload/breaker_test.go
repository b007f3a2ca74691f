package workload

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// network takes so long over each request, and then fails it if it is down.
type network struct {
	takes time.Duration
	down  bool
	paths []string
}

var errDown = errors.New("down")

func (n *network) RoundTrip(req *http.Request) (*http.Response, error) {
	n.paths = append(n.paths, req.URL.Path)
	if time.Sleep(n.takes); n.down {
		return nil, errDown
	}
	return &http.Response{Body: http.NoBody}, nil
}

func TestOnlyASilentAPIIsSparedRequestsUntilItAnswersAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{down: true}
		b := &breaker{next: n}
		get := func() error {
			_, err := b.RoundTrip(httptest.NewRequest(http.MethodGet, "https://127.0.0.1/nodes", nil))
			synctest.Wait()
			return err
		}
		require.ErrorIs(t, get(), errDown)
		n.takes = connectTimeout
		for range 4 {
			require.ErrorIs(t, get(), errDown)
		}
		assert.Equal(t, []string{"/nodes", "/nodes", "/livez"}, n.paths)

		n.down = false
		time.Sleep(connectTimeout)
		synctest.Wait()
		assert.NoError(t, get())
	})
}
