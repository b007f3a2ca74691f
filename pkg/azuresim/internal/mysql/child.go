package mysql

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// childType returns the type of a server's databases or firewall rules. One that is being created cannot be read.
func childType(name, names string, pace arm.Pace, empty func() arm.Resource, creating func(arm.Resource) bool) *arm.Type {
	return &arm.Type{
		Name:      name,
		Version:   version,
		New:       empty,
		Names:     regexp.MustCompile(names),
		Placement: arm.Unplaced,
		Protocol:  protocol,
		Create:    pace,
		Update:    pace,
		Delete:    pace,
		Enter: func(c *arm.Cloud, req *arm.Request, id arm.ID) error {
			if err := enterChild(c, req, id); err != nil {
				return err
			}
			if r := arm.Find[arm.Resource](c, id.Path); r != nil && req.Method == http.MethodGet && creating(r) {
				return arm.NotFound(id.Path)
			}
			return nil
		},
		List: func(c *arm.Cloud, _ *arm.Request, server string) ([]arm.Resource, error) {
			return slices.DeleteFunc(slices.Clone(c.Members(server, name)), creating), nil
		},
	}
}
