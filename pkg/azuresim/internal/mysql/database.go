package mysql

import (
	"net/http"
	"slices"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

const databaseType = serverType + "/databases"

// systemDatabases come with every server.
var systemDatabases = []string{"information_schema", "mysql", "performance_schema", "sys"}

// Database is a database without contents. It cannot be read until its creation has finished.
type Database struct {
	arm.Envelope
	Properties struct {
		Charset   string `json:"charset"`
		Collation string `json:"collation"`
	} `json:"properties"`

	server  *life
	created bool
}

// Databases returns the type.
func Databases() *arm.Type {
	creating := func(r arm.Resource) bool { return !r.(*Database).created }
	t := childType(databaseType, `^[\w-]{1,63}$`, arm.Seconds(15, 60), func() arm.Resource { return &Database{} }, creating)
	enter := t.Enter
	t.Enter = func(c *arm.Cloud, req *arm.Request, id arm.ID) error {
		err := enter(c, req, id)
		if err == nil && req.Method != http.MethodGet && slices.Contains(systemDatabases, arm.Key(id.Name)) {
			return arm.Invalid("InvalidParameterValue", "The system database '%s' cannot be changed.", id.Name)
		}
		return err
	}
	return t
}

func insertSystemDatabases(c *arm.Cloud, s *Server) {
	for _, name := range systemDatabases {
		d := &Database{Envelope: arm.Envelope{ID: s.ID + "/databases/" + name}, server: s.life, created: true}
		d.Properties.Charset, d.Properties.Collation = "utf8mb4", defaultCollation(s)
		c.Insert(d)
	}
}

// defaultCollation is that of utf8mb4.
func defaultCollation(s *Server) string {
	if s.Properties.Version == "5.7" {
		return "utf8mb4_general_ci"
	}
	return "utf8mb4_0900_ai_ci"
}

// Admit implements arm.Admitter.
func (d *Database) Admit(c *arm.Cloud) error {
	server, p := arm.Find[*Server](c, arm.ParseID(d.ID).Parent), &d.Properties
	if old := arm.Find[*Database](c, d.ID); old != nil {
		d.created = old.created
	}
	d.server = server.life
	arm.Default(&p.Collation, defaultCollation(server))
	switch {
	case len(d.Tags) > 0:
		return arm.Invalid("InvalidRequestContent", "A database has no tags.")
	case p.Charset != "utf8mb4" || p.Collation != defaultCollation(server):
		return arm.NotSimulated("a database with the charset %q and the collation %q", p.Charset, p.Collation)
	}
	return nil
}

// Provision implements arm.Provisioner.
func (d *Database) Provision(c *arm.Cloud) error {
	err := d.server.mishap()
	if d.created = d.created || err == nil; !d.created {
		c.Remove(d.ID)
	}
	return err
}

// Deleting implements arm.Deleter.
func (d *Database) Deleting(*arm.Cloud) error { return d.server.mishap() }
