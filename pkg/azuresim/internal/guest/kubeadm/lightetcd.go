package kubeadm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// lightClient is the etcdClient of a light machine, whose etcd has no gRPC.
type lightClient struct {
	machine   *machine.Machine
	endpoints []string
	tls       *tls.Config
}

// call sends a request to the first endpoint that takes requests.
func (c lightClient) call(ctx context.Context, request func(*lightetcd.Member) ([]lightetcd.Identity, error)) (all members, err error) {
	for _, endpoint := range c.endpoints {
		var server *machine.Server
		if server, err = c.machine.Reach(ctx, strings.TrimPrefix(endpoint, "https://"), c.tls); err != nil {
			continue
		}
		member, ok := server.Handler.(*lightetcd.Member)
		if !ok {
			return nil, fmt.Errorf("%s is no etcd", endpoint)
		}
		var found []lightetcd.Identity
		if found, err = request(member); errors.Is(err, lightetcd.ErrUnavailable) {
			continue
		}
		for _, m := range found {
			all = append(all, &etcdserverpb.Member{ID: m.ID, Name: m.Name, PeerURLs: m.PeerURLs, ClientURLs: m.ClientURLs, IsLearner: m.IsLearner})
		}
		break
	}
	return all, err
}

func (c lightClient) MemberList(ctx context.Context, _ ...clientv3.OpOption) (*clientv3.MemberListResponse, error) {
	all, err := c.call(ctx, (*lightetcd.Member).List)
	return &clientv3.MemberListResponse{Members: all}, err
}

func (c lightClient) MemberAddAsLearner(ctx context.Context, peerURLs []string) (*clientv3.MemberAddResponse, error) {
	all, err := c.call(ctx, func(m *lightetcd.Member) ([]lightetcd.Identity, error) { return m.AddLearner(peerURLs) })
	return &clientv3.MemberAddResponse{Members: all}, err
}

func (c lightClient) MemberPromote(ctx context.Context, id uint64) (*clientv3.MemberPromoteResponse, error) {
	all, err := c.call(ctx, func(m *lightetcd.Member) ([]lightetcd.Identity, error) { return m.Promote(id) })
	return &clientv3.MemberPromoteResponse{Members: all}, err
}

func (c lightClient) MemberRemove(ctx context.Context, id uint64) (*clientv3.MemberRemoveResponse, error) {
	all, err := c.call(ctx, func(m *lightetcd.Member) ([]lightetcd.Identity, error) { return m.Remove(id) })
	return &clientv3.MemberRemoveResponse{Members: all}, err
}

func (lightClient) Close() error { return nil }
