// Package mysql models Azure Database for MySQL Flexible Server: servers, their
// databases and firewall rules, and one of their settings. No database runs.
package mysql

import (
	"net/http"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

const (
	version    = "2021-05-01"
	preview    = "2025-06-01-preview"
	serverType = "Microsoft.DBforMySQL/flexibleServers"
)

// receipt is the body of a 202, where other providers send the resource.
type receipt struct {
	Operation string    `json:"operation"`
	StartTime time.Time `json:"startTime"`
}

var protocol = arm.Protocol{
	StatusPath: operationPath("azureAsyncOperation"),
	ResultPath: operationPath("operationResults"),
	Creating:   arm.Creating,
	Updating:   arm.Updating,
	Accepted:   true,
	Timed:      true,
	Queued:     true,
	AlwaysPace: true,
	Receipt:    func() any { return receipt{"UpsertServerManagementOperationV2", time.Now()} },
}

// operationPath is arm.ProviderPath for a provider whose children have no location of their own.
func operationPath(segment string) func(*arm.Envelope, string) string {
	return func(r *arm.Envelope, operation string) string {
		located := *r
		arm.Default(&located.Location, "global")
		return arm.ProviderPath(segment)(&located, operation)
	}
}

// enterChild stands before every request for something that a server holds.
func enterChild(c *arm.Cloud, req *arm.Request, id arm.ID) error {
	dropPreconditions(req)
	switch server := arm.Find[*Server](c, id.Parent); {
	case c.State(id.GroupID()) == "":
		return nil // Resource Manager answers first.
	case server == nil || !server.readable():
		return arm.ResourceNotFound(arm.ParseID(id.Parent))
	case server.life.stopped:
		return server.unavailable()
	}
	return nil
}

// dropPreconditions is what a provider without ETags does with them.
func dropPreconditions(req *arm.Request) {
	req.Header.Del("If-Match")
	req.Header.Del("If-None-Match")
}

// Fail makes the next n operations on a server, or on what it holds, end in an error with the code.
func Fail(c *arm.Cloud, serverID, code string, n int) bool {
	server := arm.Find[*Server](c, serverID)
	if server != nil {
		server.life.failure, server.life.failures = arm.Errorf(http.StatusConflict, code, "This failure was injected."), n
	}
	return server != nil
}

// mishap uses up one of the failures that Fail asked for.
func (l *life) mishap() error {
	if l.failures == 0 {
		return nil
	}
	l.failures--
	return l.failure
}
