package staticpod

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// peerPort is what listens at a member's peer URL. Peers call the member in-process, so it serves no path.
type peerPort struct {
	http.Handler
	member *lightetcd.Member
}

// runLightEtcd calls onQuorum with the members' peer URLs whenever a member of a cluster with a quorum starts or stops.
func (c *container) runLightEtcd(ctx context.Context, onQuorum func(peerURLs []string)) error {
	clients, clientsErr := c.tlsFrom("trusted-ca-file", "cert-file", "key-file")
	peers, peersErr := c.tlsFrom("peer-trusted-ca-file", "peer-cert-file", "peer-key-file")
	if err := errors.Join(clientsErr, peersErr); err != nil {
		return err
	}
	clients.ClientAuth, peers.ClientAuth = tls.RequireAndVerifyClientCert, tls.RequireAndVerifyClientCert
	changed := machine.NewBell()
	member, err := c.startMember(ctx, peers, changed)
	if err != nil {
		return err
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer c.Buffer(func() {
		if err := member.Save(); err != nil {
			c.Console.Notef("pod "+c.pod.Name, "its data is lost: %v", errors.Unwrap(err))
		}
	})()
	defer member.Close()
	serving.Go(func() { stop(c.Serve(ctx, "2379", clients, member, c.serving)) })
	serving.Go(func() { stop(c.Serve(ctx, "2380", peers, peerPort{http.NotFoundHandler(), member}, func() {})) })

	for pause := machine.Tick; ctx.Err() == nil; {
		members, quorum, err := member.Status()
		if err != nil {
			return err
		}
		var due <-chan time.Time
		if quorum {
			pause = machine.Tick
			onQuorum(lightetcd.PeerURLs(members))
		} else {
			if err := c.meetPeers(ctx, member, lightetcd.PeerURLs(members), peers); err != nil {
				return err
			}
			due, pause = time.After(pause), min(2*pause, time.Second)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-due:
		}
	}
	return context.Cause(ctx)
}

// startMember, like etcd, reads the --initial-* flags only if the data folder holds no member.
func (c *container) startMember(ctx context.Context, secure *tls.Config, changed machine.Bell) (*lightetcd.Member, error) {
	dir, dirErr := c.hostPath(c.flags.Get("data-dir"))
	own, ownErr := c.standInURLs(c.flags.Get("initial-advertise-peer-urls"))
	if err := errors.Join(dirErr, ownErr); err != nil {
		return nil, err
	}
	config := lightetcd.Config{
		DataDir: dir, Name: c.flags.Get("name"), PeerURLs: strings.Split(own, ","), ClientURLs: c.flags.List("advertise-client-urls"),
		ForceNewCluster: c.flags.Get("force-new-cluster") == "true", HealthInterval: c.Scale(5*time.Second, 0), Changed: changed.Ring,
	}
	switch {
	case lightetcd.HasData(dir):
	case c.flags.Get("initial-cluster-state") == "existing":
		return c.joinPeers(ctx, config, secure)
	case len(c.flags.List("initial-cluster")) > 1:
		return nil, errors.New("a light etcd does not simulate founding a cluster of several members")
	}
	return lightetcd.Open(config)
}

func (c *container) joinPeers(ctx context.Context, config lightetcd.Config, secure *tls.Config) (*lightetcd.Member, error) {
	named, err := c.standInURLs(c.flags.Get("initial-cluster"))
	if err != nil {
		return nil, err
	}
	var initial []string
	for item := range strings.SplitSeq(named, ",") {
		initial = append(initial, item[strings.Index(item, "=")+1:])
	}
	err = errors.New("cannot fetch cluster info from peer urls")
	for _, url := range initial {
		if slices.Contains(config.PeerURLs, url) {
			continue
		}
		peer, unreachable := c.reachPeer(ctx, url, secure)
		if unreachable == nil {
			return lightetcd.Join(config, peer, initial)
		}
		err = fmt.Errorf("%w: %w", err, unreachable)
	}
	return nil, err
}

func (c *container) meetPeers(ctx context.Context, member *lightetcd.Member, urls []string, secure *tls.Config) error {
	for _, url := range urls {
		peer, err := c.reachPeer(ctx, url, secure)
		if _, refused := errors.AsType[*tls.CertificateVerificationError](err); refused {
			c.Console.Notef("pod "+c.pod.Name, "rejected connection with a peer: %v", err)
		}
		if err != nil {
			continue
		}
		if err := member.Meet(peer); err != nil {
			return err
		}
	}
	return nil
}

// reachPeer goes through Azure's network to the private address behind a peer URL, which holds a stand-in.
func (c *container) reachPeer(ctx context.Context, url string, secure *tls.Config) (*lightetcd.Member, error) {
	standIn, _ := netip.ParseAddrPort(strings.TrimPrefix(url, "https://")) // What is no address stands for none.
	private, known := c.Addresses.Private(standIn.Addr())
	if !known {
		return nil, fmt.Errorf("%s: no route to host", url)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	server, err := c.Reach(ctx, netip.AddrPortFrom(private, standIn.Port()).String(), secure)
	if err != nil {
		return nil, err
	}
	port, ok := server.Handler.(peerPort)
	if !ok {
		return nil, fmt.Errorf("%s is no etcd peer", url)
	}
	return port.member, nil
}
