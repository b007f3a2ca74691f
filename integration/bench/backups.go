package main

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

var (
	etcdBackups = v1alpha1.GroupVersion.WithResource("etcdbackups")
	clusters    = clusterv1.GroupVersion.WithResource("clusters")
	secrets     = corev1.SchemeGroupVersion.WithResource("secrets")
	events      = corev1.SchemeGroupVersion.WithResource("events")

	// backupRequest matches the check of a master's etcd and the snapshot, and captures the resource group.
	backupRequest = regexp.MustCompile(`(?i)/resourceGroups/([^/]+)/providers/Microsoft.Compute/(snapshots/[^/]+|virtualMachines/[^/]+/runCommand)$`)
)

// backupWatch tells the writes of backups that have become due from all others.
// A write that changes nothing or is refused is in no watch, and so is never put down to a backup.
type backupWatch struct {
	began time.Time

	mu      sync.Mutex
	changes []change
}

// change is a write to an object of the management cluster.
type change struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

// watchBackups notes each change to the kinds that a backup writes, until ctx ends.
func (r *rig) watchBackups(ctx context.Context) (*backupWatch, error) {
	client, err := metadata.NewForConfig(r.box.REST())
	if err != nil {
		return nil, err
	}
	w := &backupWatch{began: time.Now()}
	for _, resource := range []schema.GroupVersionResource{etcdBackups, clusters, secrets, events} {
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return nil, err
		}
		changes, err := client.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return nil, err
		}
		go w.note(resource, changes)
	}
	return w, nil
}

func (w *backupWatch) note(resource schema.GroupVersionResource, changes watch.Interface) {
	for event := range changes.ResultChan() {
		if obj, ok := event.Object.(*metav1.PartialObjectMetadata); ok {
			w.mu.Lock()
			w.changes = append(w.changes, change{resource, obj.Namespace, obj.Name})
			w.mu.Unlock()
		}
	}
}

// writes counts the backups' writes to Kubernetes, and theirs among the requests to Azure.
// A cluster's namespace and resource group both have its name.
func (w *backupWatch) writes(requests []azuresim.Request) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	backups := map[string][]string{}
	for _, c := range w.changes {
		if c.resource == etcdBackups {
			backups[c.namespace] = append(backups[c.namespace], c.name)
		}
	}
	for _, c := range w.changes {
		if c.isFor(backups[c.namespace]) {
			n++
		}
	}
	for _, request := range requests {
		if request.Method == http.MethodGet || request.Time.Before(w.began) {
			continue
		}
		if match := backupRequest.FindStringSubmatch(request.Path); match != nil && backups[match[1]] != nil {
			n++
		}
	}
	return n
}

// isFor reports whether the change is to one of its cluster's backups, to what is named after one, or to the Cluster that reports on them.
func (c change) isFor(backups []string) bool {
	for _, backup := range backups {
		if c.resource == clusters || strings.Contains(c.name, backup) {
			return true
		}
	}
	return false
}
