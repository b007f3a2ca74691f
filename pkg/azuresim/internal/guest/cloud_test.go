package guest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
)

const (
	endpoint = "api.example.test:6443"
	groupID  = "/subscriptions/sub/resourceGroups/Demo-RG"
	patience = 2 * time.Minute
	tick     = 20 * time.Millisecond
)

// cloud is a virtual network with a load balancer at endpoint.
type cloud struct {
	fabric.Cloud // Imitated machines send no packets.

	t       testing.TB
	host    fabric.Host
	network [2]byte // keeps parallel tests off each other's ports

	backends   sync.Map // of netip.Addr
	deleted    sync.Map // of lower-case resource IDs
	authorized atomic.Bool
}

func newCloud(t testing.TB, config guest.Config) *cloud {
	t.Helper()
	config.Assets, config.Dir, config.Speed = os.Getenv("KUBEBUILDER_ASSETS"), t.TempDir(), 1000
	c := &cloud{t: t, host: guest.NewHost(config)}
	_, _ = rand.Read(c.network[:])
	c.network[0] |= 1
	c.authorized.Store(true)
	return c
}

func (c *cloud) Loopback(private netip.Addr) netip.Addr {
	return netip.AddrFrom4([4]byte{127, c.network[0], c.network[1], private.As4()[3]})
}

func (c *cloud) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	dial := func(private netip.Addr, port uint16) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", netip.AddrPortFrom(c.Loopback(private), port).String())
	}
	if private, err := netip.ParseAddrPort(address); err == nil && private.Addr().IsPrivate() {
		return dial(private.Addr(), private.Port())
	}
	err = fmt.Errorf("no route to %s", address)
	for backend := range c.backends.Range {
		if address == endpoint && conn == nil {
			conn, err = dial(backend.(netip.Addr), 6443)
		}
	}
	return conn, err
}

func (c *cloud) Internet() error { return nil }

func (c *cloud) Authorize(identity, _, resourceID string) error {
	if _, gone := c.deleted.Load(strings.ToLower(resourceID)); gone {
		return errors.New("ResourceNotFound")
	}
	if identity != "masters" || !c.authorized.Load() {
		return errors.New("AuthorizationFailed")
	}
	return nil
}

// offline is the cloud of a machine without a way out.
type offline struct{ *cloud }

func (offline) Internet() error { return errors.New("no outbound path") }

// firewalled is the cloud of a machine whose connections a security rule denies.
type firewalled struct{ *cloud }

func (firewalled) Dial(context.Context, string) (net.Conn, error) {
	return nil, errors.New("denied by a security rule")
}

// machine describes a machine at 10.0.0.n with new disks.
func (c *cloud) machine(name string, n byte, customData string) fabric.Machine {
	address := netip.AddrFrom4([4]byte{10, 0, 0, n})
	return fabric.Machine{
		ID: groupID + "/providers/Microsoft.Compute/virtualMachines/" + name, ComputerName: name,
		Location: "westeurope", Zone: "2", Size: "Standard_D2s_v5", Cores: 2, MemoryMiB: 8192,
		Image: fabric.Image{OS: fabric.Ubuntu, Kubernetes: "v1.34.3"}, CustomData: []byte(customData),
		OSDisk: c.t.TempDir(), DataDisks: map[int]string{0: c.t.TempDir()},
		Address: address, Loopback: c.Loopback(address), Cloud: c,
	}
}

// vm is a machine that is on.
type vm struct {
	fabric.Guest
	spec fabric.Machine
}

func (c *cloud) powerOn(spec fabric.Machine) vm {
	v := vm{c.host.PowerOn(spec), spec}
	c.t.Cleanup(func() {
		v.PowerOff()
		if c.t.Failed() {
			c.t.Logf("console of %s:\n%s", spec.ComputerName, v.Console())
		}
	})
	return v
}

// boot powers a machine on and waits for its custom data to succeed.
func (c *cloud) boot(spec fabric.Machine) vm {
	c.t.Helper()
	v := c.powerOn(spec)
	v.requireBooted(c.t)
	return v
}

func (v vm) requireBooted(t testing.TB) {
	t.Helper()
	v.await(t, "boot: f")
	require.Contains(t, v.Console(), "boot: finished")
}

func (v vm) await(t testing.TB, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(v.Console(), text) }, patience, tick, "the console never showed %q", text)
}

// output runs a script that must not complain.
func (v vm) output(t testing.TB, script string) string {
	t.Helper()
	stdout, stderr := v.Run(t.Context(), script)
	assert.Empty(t, stderr)
	return stdout
}
