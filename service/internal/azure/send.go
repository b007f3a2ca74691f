package azure

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
)

// minNetworkBackoff is the shortest wait after Microsoft.Network has throttled a call. Its Retry-After says
// when one more call is allowed, not how many, so all that were retried then would be refused again.
const minNetworkBackoff = 5 * time.Second

// errNoBudget is the error of a request that was not sent, because Azure would soon have answered 429.
var errNoBudget = &Error{Status: http.StatusTooManyRequests, Code: "BudgetSpent", Message: "the subscription's requests are nearly used up"}

// throttle is a 429 that applies until its Retry-After has passed.
type throttle struct {
	cause *Error
	until time.Time
}

// scopes are what a 429 can apply to. ARM throttles a subscription's reads, writes and
// deletes apart; Network does much the same; other providers throttle single resources.
type scopes struct{ subscription, provider, resource string }

func scopesOf(req Request, verb string) scopes {
	subscription := verb + " " + strings.ToLower(req.ID.SubscriptionID())
	provider, _, _ := strings.Cut(strings.ToLower(string(req.ID.Type())), "/")
	return scopes{subscription, subscription + " " + provider, req.Method + " " + req.ID.Key()}
}

// send makes one request, unless Azure is throttling or soon would. Its error has been through Explain.
func (c *Client) send(ctx context.Context, doing string, req Request) (Response, error) {
	resp, err := c.sendWithinLimits(ctx, doing, req)
	if resp.Status == http.StatusOK && req.Link == "" {
		c.driver.notYetReadable.Delete(req.ID.Key())
	}
	switch {
	case req.Method != http.MethodGet || IgnoreNotFound(err) != nil:
		c.reconcile.ReadSet.Invalidate()
	case doing == "read" && err == nil:
		c.trackRead(req.ID, resp.Body)
	case doing == "read":
		c.trackRead(req.ID)
	}
	return resp, err
}

func (c *Client) sendWithinLimits(ctx context.Context, doing string, req Request) (Response, error) {
	account, buckets := c.account(req.ID), bucketsOf(req)
	scopes := scopesOf(req, buckets.verb)
	if err := c.checkThrottle(account, scopes, doing, req.ID); err != nil {
		return Response{}, err
	}
	release := func(http.Header) {}
	if account != nil {
		var wait time.Duration
		if release, wait = account.budget.take(buckets, c.reserve(doing, req)); wait > 0 {
			return Response{}, c.requeueForBudget(account, wait, chain.Pending(reason.Throttled, "waiting for the subscription to have requests to spare").Because(errNoBudget))
		}
	}
	c.begun.Store(true)
	resp, err := c.backend.Send(ctx, req)
	if release(resp.Header); err != nil || resp.Status < http.StatusBadRequest {
		return resp, err
	}

	cause, wait := errorOf(resp), retryAfter(resp.Header)
	err = Explain(cause, doing, req.ID)
	if resp.Status != http.StatusTooManyRequests || wait == 0 {
		return resp, err
	}
	scope := scopes.resource
	if strings.HasSuffix(cause.Code, "RequestsThrottled") {
		scope = scopes.subscription
	} else if cause.tooManyCalls() {
		scope, wait = scopes.provider, max(wait, minNetworkBackoff)
	}
	c.driver.throttles.Set(scope, throttle{cause: cause, until: time.Now().Add(wait)}, wait)
	return resp, chain.OutcomeOf(err).After(wait)
}

// checkThrottle returns a pending outcome until the Retry-After of an earlier 429 has passed.
func (c *Client) checkThrottle(account *account, s scopes, doing string, id model.ID) error {
	for _, scope := range []string{s.subscription, s.provider, s.resource} {
		t, ok := c.driver.throttles.get(scope)
		if !ok {
			continue
		}
		throttled := chain.OutcomeOf(Explain(t.cause, doing, id)).After(time.Until(t.until))
		if account == nil || scope == s.resource {
			return throttled
		}
		return throttled.After(account.urgent.join(throttled.Delay))
	}
	return nil
}

// requeueForBudget returns the wait for a place in the budget's queue. A routine check's wait is not reported.
func (c *Client) requeueForBudget(account *account, wait time.Duration, throttled chain.Outcome) error {
	if c.reconcile.Routine {
		return chain.Postpone(account.routine.join(wait)).Because(throttled.Cause)
	}
	return throttled.After(account.urgent.join(wait))
}

func (c *Client) reserve(doing string, req Request) float64 {
	switch begun := c.begun.Load(); {
	case doing == "list" && req.Link != "":
		return 0 // The earlier pages would be wasted.
	case c.reconcile.Routine && begun:
		return reserveToContinueRoutine
	case c.reconcile.Routine:
		return reserveToBeginRoutine
	case begun:
		return reserveToContinue
	}
	return reserveToBegin
}

func retryAfter(h http.Header) time.Duration {
	if ms, err := strconv.Atoi(h.Get("Retry-After-Ms")); err == nil {
		return max(0, time.Duration(ms)*time.Millisecond)
	}
	seconds, _ := strconv.Atoi(h.Get("Retry-After"))
	return max(0, time.Duration(seconds)*time.Second)
}
