package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// Clients that are not machines have addresses that no simulated network uses.
var (
	internetClient = party{netip.MustParseAddr("203.0.113.10"), tagInternet}
	peeredClient   = party{netip.MustParseAddr("198.51.100.10"), tagVNet}
	internetServer = party{netip.MustParseAddr("192.0.2.10"), tagInternet}
	prober         = party{netip.MustParseAddr("168.63.129.16"), tagLoadBalancer}
)

// Dial connects to host:port from the machine that has the port with this ID.
// Without an ID it is a client outside: on the internet for a public address,
// and peered with the network for a private one.
func (w *Wiring) Dial(ctx context.Context, portID, address string) (net.Conn, error) {
	if _, dropped := w.dropped.Load(address); dropped && portID == "" {
		<-ctx.Done()
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
	}
	w.cloud.Lock()
	targets, err := w.route(portID, address)
	w.cloud.Unlock()
	if err == nil {
		var target string
		if target, err = firstHealthy(ctx, targets); err == nil {
			return dialLoopback(ctx, target)
		}
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Err: fmt.Errorf("%s: %w", address, err)}
}

// Drop leaves clients outside who dial the address without an answer, until the result is called.
func (w *Wiring) Drop(address string) (restore func()) {
	w.dropped.Store(address, true)
	return func() { w.dropped.Delete(address) }
}

// target is where a connection may land.
type target struct {
	address string
	// health is nil without a probe.
	health *verdict
	// blocked is why a connection that lands here gets no answer.
	blocked error
}

func (w *Wiring) route(portID, address string) ([]target, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	number, err := strconv.Atoi(service)
	if err != nil {
		return nil, err
	}
	var from *Port
	if portID != "" {
		if from, err = findPort(w.cloud, portID); err != nil {
			return nil, err
		}
	}
	if refs := w.cloud.Referrers(publicKey(host)); len(refs) > 0 {
		return w.routePublic(from, refs[0].Owner.(*PublicIP), number)
	}
	return w.routePrivate(from, host, number)
}

func (w *Wiring) routePublic(from *Port, ip *PublicIP, number int) ([]target, error) {
	source := internetClient
	if from != nil {
		var err error
		if source.address, err = egress(w.cloud, *from, party{ip.address, tagInternet}, number); err != nil {
			return nil, err
		}
	}
	for _, ref := range w.cloud.Referrers(ip.ID) {
		if lb, ok := ref.Owner.(*LoadBalancer); ok {
			return w.balance(lb, ref.From, number, source, "")
		}
	}
	return nil, errors.New("no load balancer has this address")
}

func (w *Wiring) routePrivate(from *Port, host string, number int) ([]target, error) {
	to, err := lookUp(w.cloud, from, host)
	if err != nil {
		return nil, err
	}
	source, self := peeredClient, ""
	if from != nil {
		source, self = party{from.Address, tagVNet}, from.ID
		if err := filter(w.cloud, *from, outbound, flow{source, party{to.Address, tagVNet}, number}); err != nil {
			return nil, err
		}
	}
	if lb := arm.Find[*LoadBalancer](w.cloud, arm.ParseID(to.ID).Parent); lb != nil {
		return w.balance(lb, to.ID, number, source, self)
	}
	return []target{w.land(source, to, number)}, nil
}

func (w *Wiring) land(source party, to Port, number int) target {
	return target{address: w.standIn(to, number), blocked: filter(w.cloud, to, inbound, flow{source, party{to.Address, tagVNet}, number})}
}

// balance returns a rule's backends, starting with the one whose turn it is.
// A connection that lands on the port self, from which it came, fails.
func (w *Wiring) balance(lb *LoadBalancer, frontendID string, number int, source party, self string) ([]target, error) {
	i := slices.IndexFunc(lb.Properties.Rules, func(r BalancingRule) bool {
		p := r.Properties
		return p.Frontend.ID == frontendID && p.FrontendPort == number && p.Protocol == "Tcp" && p.Pool != nil
	})
	if i < 0 {
		return nil, fmt.Errorf("load balancer %s has no rule for this port", lb.Name)
	}
	rule := lb.Properties.Rules[i]
	var targets []target
	for _, backend := range portsAt(w.cloud, rule.Properties.Pool.ID) {
		t := w.land(source, backend, rule.Properties.BackendPort)
		if link := rule.Properties.Probe; link != nil {
			t.health = w.probe(arm.Find[*Probe](w.cloud, link.ID), backend)
		}
		if backend.ID == self {
			t.blocked = errors.New("a backend cannot reach itself through an internal load balancer")
		}
		if rule.Properties.FloatingIP {
			t.blocked = errors.New("the rule has a floating IP, which the backend does not listen on")
		}
		targets = append(targets, t)
	}
	w.turns[rule.ID]++
	turn := w.turns[rule.ID] % max(len(targets), 1)
	return slices.Concat(targets[turn:], targets[:turn]), nil
}

func firstHealthy(ctx context.Context, targets []target) (string, error) {
	cause := errors.New("its pool is empty")
	for _, t := range targets {
		if cause = t.health.wait(ctx); cause == nil {
			return t.address, t.blocked
		}
	}
	return "", fmt.Errorf("the load balancer has no healthy backend: %w", cause)
}
