package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

func TestRequestsAreGroupedWithoutTheirNames(t *testing.T) {
	const group = "/subscriptions/s/resourceGroups/g"
	for path, want := range map[string]string{
		group: "subscriptions/*/resourcegroups/*",
		group + "/providers/Microsoft.Compute/disks":                                                  "microsoft.compute/disks",
		group + "/providers/Microsoft.Network/virtualNetworks/v/subnets/s":                            "microsoft.network/virtualnetworks/*/subnets/*",
		group + "/providers/Microsoft.Compute/disks/d/providers/Microsoft.Authorization/locks/a-lock": "microsoft.authorization/locks/*",
	} {
		assert.Equal(t, want, resourceType(azuresim.Request{Path: path}))
	}
}

func TestOnlyTheWritesOfADueBackupCountAsABackups(t *testing.T) {
	began := time.Now()
	request := func(method, group, resource string, at time.Duration) []azuresim.Request {
		path := "/subscriptions/s/resourceGroups/" + group + "/providers/Microsoft.Compute/" + resource
		return []azuresim.Request{{Method: method, Path: path, Time: began.Add(at)}}
	}
	for name, c := range map[string]struct {
		change   change
		requests []azuresim.Request
		want     int
	}{
		"its record":                 {change: change{secrets, "a", "a-scheduled-etcdbackup-state"}, want: 1},
		"its Cluster":                {change: change{clusters, "a", "a"}, want: 1},
		"another Cluster":            {change: change{clusters, "b", "b"}},
		"the record of its masters":  {change: change{secrets, "a", "a-master-0-azuremachine-state"}},
		"its snapshot":               {requests: request(http.MethodPut, "a", "snapshots/x", 1), want: 1},
		"the check of its master":    {requests: request(http.MethodPost, "a", "virtualMachines/x/runCommand", 1), want: 1},
		"a read":                     {requests: request(http.MethodGet, "a", "snapshots/x", 1)},
		"an earlier snapshot":        {requests: request(http.MethodPut, "a", "snapshots/x", -1)},
		"another cluster's snapshot": {requests: request(http.MethodPut, "b", "snapshots/x", 1)},
		"its master":                 {requests: request(http.MethodPut, "a", "virtualMachines/x", 1)},
	} {
		w := &backupWatch{began: began, changes: []change{{etcdBackups, "a", "a-scheduled"}, c.change}}
		assert.Equal(t, 1+c.want, w.writes(c.requests), name)
	}
}

func TestTheRunStopsBeforeMemoryRunsOut(t *testing.T) {
	held := processes{{name: "harness", megabytes: 3000}, {name: "etcd", megabytes: 1000}}
	assert.NoError(t, memory{held, 900, 1100}.check(5000))
	assert.ErrorContains(t, memory{held, 1100, 1100}.check(5000), "more than the 5000 MB of -memory: 5100 MB in all")
	assert.ErrorContains(t, memory{held, 900, 900}.check(5000), "the machine has less than 1000 MB of memory left")
}

func TestClustersThatHaveNotConvergedAreNamedWithTheirConditions(t *testing.T) {
	var missing []*clusterv1.Cluster
	for i := range mostNamed + 2 {
		c := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c", i)}}
		c.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: "QuotaExceeded", Message: "no cores"}}
		missing = append(missing, c)
	}
	text := describe(missing)
	assert.Contains(t, text, "c0 has 0 of 9 workers ready\n  Ready=False (QuotaExceeded) no cores")
	assert.Contains(t, text, "and 2 more clusters")
}
