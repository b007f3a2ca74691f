package staticpod

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/kube"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightapi"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/lightetcd"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/machine"
)

// tlsFrom reads the files that three flags name. The CAs are trusted for clients and servers alike.
func (c *container) tlsFrom(caFlag, certFlag, keyFlag string) (*tls.Config, error) {
	var access kube.Access
	var errs [3]error
	access.CA, errs[0] = c.readFlagFile(caFlag)
	access.Client.Cert, errs[1] = c.readFlagFile(certFlag)
	access.Client.Key, errs[2] = c.readFlagFile(keyFlag)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	config, err := access.TLS()
	config.ClientCAs = config.RootCAs
	return config, err
}

func (c *container) serving() { c.setReady(true) }

// runLightAPIServer serves until its etcd member stops or loses its quorum.
func (c *container) runLightAPIServer(ctx context.Context) error {
	secure, tlsErr := c.tlsFrom("client-ca-file", "tls-cert-file", "tls-private-key-file")
	keys, keysErr := c.tokenKeys()
	if err := errors.Join(tlsErr, keysErr); err != nil {
		return err
	}
	store, err := c.reachEtcd(ctx)
	if err != nil {
		return err
	}
	image := c.pod.Spec.Containers[0].Image
	api, err := lightapi.New(store, secure.ClientCAs, keys, image[strings.LastIndex(image, ":")+1:])
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-store.Done():
			stop(lightetcd.ErrUnavailable)
		case <-ctx.Done():
		}
	}()
	secure.ClientAuth = tls.RequestClientCert
	err = c.Serve(ctx, cmp.Or(c.flags.Get("secure-port"), "6443"), secure, api, c.serving)
	return cmp.Or(context.Cause(ctx), err)
}

func (c *container) tokenKeys() (lightapi.TokenKeys, error) {
	signing, signingErr := c.readFlagFile("service-account-signing-key-file")
	trusted, trustedErr := c.readFlagFile("service-account-key-file")
	if err := errors.Join(signingErr, trustedErr); err != nil {
		return lightapi.TokenKeys{}, err
	}
	if len(c.flags.List("service-account-key-file")) > 1 {
		return lightapi.TokenKeys{}, errors.New("a light API server does not simulate more than one --service-account-key-file")
	}
	return lightapi.ParseTokenKeys(signing, trusted)
}

func (c *container) reachEtcd(ctx context.Context) (store *lightetcd.Store, err error) {
	secure, tlsErr := c.tlsFrom("etcd-cafile", "etcd-certfile", "etcd-keyfile")
	server, urlErr := url.Parse(c.flags.Get("etcd-servers"))
	if err := errors.Join(tlsErr, urlErr); err != nil {
		return nil, err
	}
	err = machine.Retry(ctx, time.Minute, func(ctx context.Context) error {
		etcd, err := c.Reach(ctx, server.Host, secure)
		if err != nil {
			return err
		}
		member, ok := etcd.Handler.(*lightetcd.Member)
		if !ok {
			return errors.New("--etcd-servers names no etcd")
		}
		store, err = member.Store()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	return store, nil
}
