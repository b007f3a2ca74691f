// Package operations_test backs up, restores, rotates and hibernates clusters with the commands that users run.
package operations_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

func TestMain(m *testing.M) { world.Main(m, world.Light) }

// cluster is the cluster "demo" of one test.
type cluster struct {
	*world.World
	world.Manifests
}

func newCluster(t *testing.T, options ...func(*world.World)) *cluster {
	t.Helper()
	w := world.New(t, options...)
	return &cluster{World: w, Manifests: w.Example("demo")}
}

func (c *cluster) create() {
	c.T.Helper()
	c.Create(c.All()...)
	c.AwaitReady(c.Cluster)
}

// named returns the names of the resources of a type, in any group.
func (c *cluster) named(kind string) (names []string) {
	for _, id := range c.Resources() {
		if _, name, ok := strings.Cut(id, "/"+kind+"/"); ok {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func (c *cluster) nodes() (names []string) {
	for _, node := range c.Nodes("demo") {
		names = append(names, node.Name)
	}
	return slices.Sorted(slices.Values(names))
}

// awaitBackups waits until there are just so many backups with each prefix of a name, all of them Ready, and returns them.
func (c *cluster) awaitBackups(prefixes ...string) (backups []v1alpha1.EtcdBackup) {
	c.T.Helper()
	c.Await(func() error {
		backups = c.Backups()
		var names []string
		for _, b := range backups {
			if ready := world.Condition(&b, "Ready"); ready.Status != metav1.ConditionTrue || b.DeletionTimestamp != nil {
				return fmt.Errorf("%s is not Ready: %s", b.Name, ready.Message)
			}
			names = append(names, b.Name)
		}
		return world.Unless(slices.EqualFunc(names, prefixes, strings.HasPrefix), "the backups are %q", names)
	})
	return backups
}

// skip moves the operator's clock. Its timers are real, so it is restarted.
func (c *cluster) skip(d time.Duration) {
	c.Clock.Skip(d)
	c.Restart()
}

// refused returns what a command prints that must fail.
func (c *cluster) refused(args ...string) string {
	c.T.Helper()
	out, err := c.Try(args...)
	assert.Error(c.T, err, out)
	return out
}

// annotationRefused returns why the API server refuses an annotation.
func (c *cluster) annotationRefused(object, annotation string) string {
	c.T.Helper()
	out, err := c.Kubectl("", "annotate", "--overwrite", object, "azure-operator.dev/"+annotation)
	assert.Error(c.T, err, out)
	return out
}

func (c *cluster) delete() {
	c.T.Helper()
	c.Delete(c.Cluster)
	c.AwaitGone(c.All()...)
}
