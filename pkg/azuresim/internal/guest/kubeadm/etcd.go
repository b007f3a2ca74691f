package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

const etcdCallTimeout = 3 * time.Second

// members are those of an etcd cluster. Their peer URLs hold stand-ins, their client URLs private addresses.
type members []*etcdserverpb.Member

// etcdClient is what kubeadm uses of etcd's client.
type etcdClient interface {
	MemberList(context.Context, ...clientv3.OpOption) (*clientv3.MemberListResponse, error)
	MemberAddAsLearner(context.Context, []string) (*clientv3.MemberAddResponse, error)
	MemberPromote(context.Context, uint64) (*clientv3.MemberPromoteResponse, error)
	MemberRemove(context.Context, uint64) (*clientv3.MemberRemoveResponse, error)
	Close() error
}

// withEtcd retries a call to the members whose pods the API lists.
func (r *run) withEtcd(ctx context.Context, limit time.Duration, call func(context.Context, etcdClient, members) error) error {
	client, err := r.connectEtcd(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	return machine.Retry(ctx, limit, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, etcdCallTimeout)
		defer cancel()
		list, err := client.MemberList(ctx)
		if err != nil {
			return fmt.Errorf("etcd cluster is not healthy: %w", err)
		}
		return call(ctx, client, list.Members)
	})
}

func (r *run) connectEtcd(ctx context.Context) (etcdClient, error) {
	var endpoints []string
	err := r.asAdmin(ctx, func(ctx context.Context, client *kube.Client) error {
		pods, err := client.Core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "component=etcd,tier=control-plane"})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			endpoints = append(endpoints, pod.Annotations[etcdURLAnnotation])
		}
		if len(endpoints) == 0 {
			return errors.New("could not retrieve the list of etcd endpoints")
		}
		return nil
	})
	ca, caErr := r.FS.ReadFile(r.pki("etcd/ca.crt"))
	pair, pairErr := r.readPair("etcd/healthcheck-client")
	secure, tlsErr := kube.Access{CA: ca, Client: pair}.TLS()
	if err := errors.Join(err, caErr, pairErr, tlsErr); err != nil {
		return nil, err
	}
	if r.Light {
		return lightClient{r.Machine, endpoints, secure}, nil
	}
	dial := func(ctx context.Context, address string) (net.Conn, error) { return r.Dial(ctx, "tcp", address) }
	return clientv3.New(clientv3.Config{
		Endpoints: endpoints, TLS: secure, Logger: zap.NewNop(), Context: ctx, MaxUnaryRetries: 1,
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)},
	})
}

func (r *run) etcdWait() time.Duration { return r.wait(r.timeouts.EtcdAPICall, 2*time.Minute) }

func (r *run) checkEtcd(ctx context.Context) error {
	return r.withEtcd(ctx, r.etcdWait(), func(context.Context, etcdClient, members) error { return nil })
}

func (r *run) ownPeerURL() string { return etcdURL(r.Loopback.String(), "2380") }

func (r *run) ownMember(all members) *etcdserverpb.Member {
	for _, member := range all {
		if slices.Contains(member.PeerURLs, r.ownPeerURL()) {
			return member
		}
	}
	return nil
}

// joinEtcd announces the member as a learner, starts it, and promotes it once it has caught up.
func (r *run) joinEtcd(ctx context.Context) error {
	announced := false
	return r.withEtcd(ctx, r.etcdWait(), func(ctx context.Context, client etcdClient, all members) error {
		if r.ownMember(all) == nil {
			added, err := client.MemberAddAsLearner(ctx, []string{r.ownPeerURL()})
			if err != nil {
				return err
			}
			all = added.Members
		}
		own := r.ownMember(all)
		if !announced && (own.IsLearner || !r.FS.Exists(manifestFile("etcd"))) {
			peers, err := r.initialCluster(all, own)
			if err != nil {
				return err
			}
			if err := r.writeEtcd(peers); err != nil {
				return err
			}
			announced = true
		}
		if !own.IsLearner {
			return nil
		}
		_, err := client.MemberPromote(ctx, own.ID)
		return err
	})
}

// initialCluster names the members by their private addresses, as the real manifest does.
func (r *run) initialCluster(all members, own *etcdserverpb.Member) ([]string, error) {
	peers := []string{r.node.Name + "=" + etcdURL(r.local.AdvertiseAddress, "2380")}
	for _, member := range all {
		if member == own {
			continue
		}
		if len(member.ClientURLs) == 0 {
			return nil, fmt.Errorf("etcd member %x has not started", member.ID)
		}
		address, err := url.Parse(member.ClientURLs[0])
		if err != nil {
			return nil, err
		}
		peers = append(peers, member.Name+"="+etcdURL(address.Hostname(), "2380"))
	}
	return peers, nil
}

func (r *run) leaveEtcd(ctx context.Context) error {
	return r.withEtcd(ctx, r.Scale(2*time.Minute, 10*time.Second), func(ctx context.Context, client etcdClient, all members) (err error) {
		if own := r.ownMember(all); own != nil && len(all) > 1 {
			_, err = client.MemberRemove(ctx, own.ID)
		}
		return err
	})
}
