package staticpod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// One program plays every release of etcd, so this file does what sets them apart. A cluster's version rises
// once all its members run a newer minor version, and from then on no older etcd starts on their data.

// clusterVersionFile is in a member's data folder, and holds the minor version of its cluster.
const clusterVersionFile = "member/cluster-version"

// Members knows the minor version of each etcd that runs, by its machine's loopback address.
type Members struct{ minors sync.Map }

// etcdVersion is that of the container's image.
func (c *container) etcdVersion() (*version.Version, error) {
	image := c.pod.Spec.Containers[0].Image
	_, tag, _ := strings.Cut(path.Base(image), ":")
	v, err := version.ParseGeneric(tag)
	if err != nil {
		return nil, fmt.Errorf("the simulator cannot tell which etcd the image %s holds", image)
	}
	return v, nil
}

// runVersionedEtcd runs the real or the light etcd as the release that its image names.
func (c *container) runVersionedEtcd(ctx context.Context) error {
	own, versionErr := c.etcdVersion()
	dir, dirErr := c.hostPath(c.flags.Get("data-dir"))
	if err := errors.Join(versionErr, dirErr); err != nil {
		return err
	}
	file := filepath.Join(dir, clusterVersionFile)
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	cluster, _ := strconv.ParseUint(string(text), 10, 0) // A new member has none.
	if own.Minor() < uint(cluster) {
		return fmt.Errorf("panic: invalid downgrade; server version %s is lower than determined cluster version 3.%d", own, cluster)
	}

	c.config.Members.minors.Store(c.Loopback.String(), own.Minor())
	defer c.config.Members.minors.Delete(c.Loopback.String())
	if c.Light {
		return c.runLightEtcd(ctx, func(peerURLs []string) {
			if oldest, err := c.oldestOf(peerURLs, own.Minor()); err == nil && oldest > uint(cluster) && writeClusterVersion(file, oldest) == nil {
				cluster = uint64(oldest)
			}
		})
	}
	if own.Minor() > uint(cluster) {
		defer c.Go(func(ctx context.Context) { c.raiseClusterVersion(ctx, file, uint(cluster), own.Minor()) }).Stop()
	}
	return c.runEtcd(ctx)
}

func writeClusterVersion(file string, minor uint) error {
	return os.WriteFile(file, fmt.Append(nil, minor), 0o600)
}

// raiseClusterVersion follows the oldest member, until that is as new as this one.
func (c *container) raiseClusterVersion(ctx context.Context, file string, cluster, own uint) {
	for cluster < own && machine.Pause(ctx, 200*time.Millisecond) == nil {
		if !c.ready.Load() {
			continue
		}
		if oldest, err := c.oldestMember(ctx, own); err == nil && oldest > cluster && writeClusterVersion(file, oldest) == nil {
			cluster = oldest
		}
	}
}

// oldestMember is oldestOf for the members that the real etcd lists.
func (c *container) oldestMember(ctx context.Context, oldest uint) (uint, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	config, err := c.etcdClient(ctx, "https://127.0.0.1:2379", "trusted-ca-file", "cert-file", "key-file")
	if err != nil {
		return 0, err
	}
	client, err := clientv3.New(config)
	if err != nil {
		return 0, err
	}
	defer func() { _ = client.Close() }()
	list, err := client.MemberList(ctx)
	if err != nil {
		return 0, err
	}
	var peerURLs []string
	for _, member := range list.Members {
		peerURLs = append(peerURLs, member.PeerURLs[0])
	}
	return c.oldestOf(peerURLs, oldest)
}

// oldestOf returns the least minor version among the members, and an error while one is down.
func (c *container) oldestOf(peerURLs []string, oldest uint) (uint, error) {
	for _, peerURL := range peerURLs {
		peer, err := url.Parse(peerURL)
		if err != nil {
			return 0, err
		}
		minor, runs := c.config.Members.minors.Load(peer.Hostname())
		if !runs && len(peerURLs) > 1 { // A lone member may still have another machine's address.
			return 0, fmt.Errorf("the member at %s is down", peerURL)
		} else if runs {
			oldest = min(oldest, minor.(uint))
		}
	}
	return oldest, nil
}

// etcdClient describes a client in this container, with the files that three flags name.
func (c *container) etcdClient(ctx context.Context, endpoint, caFlag, certFlag, keyFlag string) (clientv3.Config, error) {
	secure, err := c.tlsFrom(caFlag, certFlag, keyFlag)
	dial := func(ctx context.Context, address string) (net.Conn, error) { return c.Dial(ctx, "tcp", address) }
	return clientv3.Config{
		Endpoints: []string{endpoint}, TLS: secure, Logger: zap.NewNop(), Context: ctx, DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)},
	}, err
}
