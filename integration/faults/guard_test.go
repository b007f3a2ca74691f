package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// guard checks, after each write that lands, every invariant that the write could have broken.
type guard struct {
	*world.World

	mu      sync.Mutex
	foreign []string
	// authorities holds the keys that the cluster was first seen with.
	authorities map[string][]byte
	// deleted says that the user has deleted the cluster, so that its keys and data may go.
	deleted bool
}

func newGuard(w *world.World) *guard { return &guard{World: w, authorities: map[string][]byte{}} }

func (g *guard) protect(ids ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.foreign = append(g.foreign, ids...)
}

func (g *guard) allowDeletion() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.deleted = true
}

// reset is for a new cluster of the same name.
func (g *guard) reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.deleted, g.authorities = false, map[string][]byte{}
}

func (g *guard) send(call world.Call) (*http.Response, error) {
	resp, err := none(call)
	if !isWrite(call) {
		return resp, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	var broken error
	switch id := call.URL.Path; {
	case call.Target == world.Azure:
		broken = errors.Join(g.checkForeign(call), g.checkVNets(id), g.checkEtcd(call))
	case call.Target == world.Management && strings.Contains(id, "/addressranges"):
		broken = g.checkRanges()
	case call.Target == world.Management && strings.Contains(id, "/secrets"):
		broken = g.checkAuthorities()
	}
	if broken != nil && g.T.Context().Err() == nil {
		g.Fail(fmt.Errorf("after %s %s: %w", call.Method, call.URL.Path, broken))
	}
	return resp, err
}

// checkForeign counts a refused attempt too.
func (g *guard) checkForeign(call world.Call) error {
	target := strings.ToLower(call.URL.Path)
	for _, id := range g.foreign {
		if id = strings.ToLower(id); id == target || (call.Method == http.MethodDelete && strings.HasPrefix(id, target+"/")) {
			return errors.New("something foreign was touched: " + id)
		}
	}
	return nil
}

// checkRanges covers the ranges of all runs, whose operators compete for them.
func (g *guard) checkRanges() error {
	var list v1alpha1.AddressRangeList
	if err := g.Kube.List(g.T.Context(), &list); err != nil {
		return err
	}
	scopes := map[string][]string{}
	for _, r := range list.Items {
		if r.Labels["azure-operator.dev/tentative"] == "" {
			scopes[r.Spec.Scope] = append(scopes[r.Spec.Scope], r.Spec.CIDR)
		}
	}
	var errs []error
	for _, ranges := range scopes {
		errs = append(errs, disjoint(ranges))
	}
	return errors.Join(errs...)
}

// checkVNets needs no look at subnets: Azure refuses those that overlap.
func (g *guard) checkVNets(written string) error {
	if !strings.Contains(written, "/virtualNetworks/") {
		return nil
	}
	var ranges []string
	for _, id := range g.ofType("virtualNetworks") {
		if vnet, err := world.Find[armnetwork.VirtualNetwork](g.World, id); err == nil {
			for _, prefix := range vnet.Properties.AddressSpace.AddressPrefixes {
				ranges = append(ranges, *prefix)
			}
		}
	}
	return disjoint(ranges)
}

func disjoint(ranges []string) error {
	for i, a := range ranges {
		for _, b := range ranges[:i] {
			if netip.MustParsePrefix(a).Overlaps(netip.MustParsePrefix(b)) {
				return fmt.Errorf("ranges overlap: %s and %s", a, b)
			}
		}
	}
	return nil
}

func (g *guard) checkAuthorities() error {
	var secrets corev1.SecretList
	if err := g.Kube.List(g.T.Context(), &secrets); err != nil || g.deleted {
		return err
	}
	for _, name := range []string{"demo-ca", "demo-etcd", "demo-proxy", "demo-sa"} {
		var data map[string][]byte
		if i := slices.IndexFunc(secrets.Items, func(s corev1.Secret) bool { return s.Name == name }); i >= 0 {
			data = secrets.Items[i].Data
		}
		// Only a rotation replaces a key, and only with the one that it has had trusted.
		key, last, next := data[corev1.TLSPrivateKeyKey], g.authorities[name], g.authorities[name+" next"]
		if last != nil && !bytes.Equal(last, key) && (next == nil || !bytes.Equal(next, key)) {
			return errors.New("a CA was replaced or removed: " + name)
		}
		if other := data["other.key"]; next != nil && other != nil && !bytes.Equal(next, other) {
			return errors.New("the new CA of a rotation was replaced: " + name)
		}
		g.authorities[name], g.authorities[name+" next"] = key, data["other.key"]
	}
	return nil
}

// checkEtcd finds the disks that a deletion takes along, and asks for a complete snapshot of each.
func (g *guard) checkEtcd(call world.Call) error {
	if call.Method != http.MethodDelete || g.deleted {
		return nil
	}
	var copied []string
	for _, id := range g.ofType("snapshots") {
		s, err := world.Find[armcompute.Snapshot](g.World, id)
		if err == nil && *s.Properties.ProvisioningState == "Succeeded" && ptr.Deref(s.Properties.CompletionPercent, 100) == 100 {
			copied = append(copied, strings.ToLower(*s.Properties.CreationData.SourceResourceID))
		}
	}
	for _, disk := range g.takenBy(call.URL.Path) {
		if strings.HasSuffix(disk, "_etcddisk") && !slices.Contains(copied, strings.ToLower(disk)) {
			return errors.New("etcd's data goes without a copy: " + disk)
		}
	}
	return nil
}

// takenBy returns what goes when a disk, a VM or a group is deleted.
func (g *guard) takenBy(deleted string) []string {
	taken := append(slices.DeleteFunc(g.ofType("disks"), func(id string) bool { return !strings.HasPrefix(id, deleted+"/") }), deleted)
	if !strings.Contains(deleted, "Compute/virtualMachines/") {
		return taken
	}
	if vm, err := world.Find[armcompute.VirtualMachine](g.World, deleted); err == nil {
		for _, disk := range vm.Properties.StorageProfile.DataDisks {
			if *disk.DeleteOption == armcompute.DiskDeleteOptionTypesDelete {
				taken = append(taken, *disk.ManagedDisk.ID)
			}
		}
	}
	return taken
}

func (g *guard) ofType(collection string) []string {
	return slices.DeleteFunc(g.Resources(), func(id string) bool { return !strings.Contains(id, "/"+collection+"/") })
}
