package mysql

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/arm"
)

// readLag is how long a server still answers 404 after its creation has succeeded.
const readLag = 20 * time.Second

// Server is a flexible server.
type Server struct {
	arm.Envelope
	SKU struct {
		Name string `json:"name"`
		Tier string `json:"tier"`
	} `json:"sku"`
	Properties struct {
		Login      string `json:"administratorLogin,omitempty"`
		Password   string `json:"administratorLoginPassword,omitempty"`
		Version    string `json:"version,omitempty"`
		CreateMode string `json:"createMode,omitempty"`
		Storage    struct {
			SizeGB   int    `json:"storageSizeGB"`
			AutoGrow string `json:"autoGrow"`
		} `json:"storage"`
		Backup struct {
			RetentionDays int    `json:"backupRetentionDays"`
			GeoRedundant  string `json:"geoRedundantBackup"`
		} `json:"backup"`
		HighAvailability highAvailability `json:"highAvailability"`

		Host  arm.Output[string] `json:"fullyQualifiedDomainName,omitzero"`
		State arm.Output[string] `json:"state,omitzero"`
	} `json:"properties"`

	life *life
}

// life is what a server keeps from one PUT to the next.
type life struct {
	// readableAt is zero until the server has been created.
	readableAt time.Time
	stopped    bool
	failure    *arm.Error
	failures   int
}

// Servers returns the type.
func Servers() *arm.Type {
	return &arm.Type{
		Name:         serverType,
		Version:      version,
		OtherVersion: preview,
		Patchable:    true,
		New:          func() arm.Resource { return &Server{} },
		Names:        regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$`),
		Protocol:     protocol,
		Create:       arm.Seconds(200, 60),
		Update:       arm.Seconds(55, 60),
		Delete:       arm.Seconds(40, 15),
		Enter: func(c *arm.Cloud, req *arm.Request, id arm.ID) error {
			dropPreconditions(req)
			if s := arm.Find[*Server](c, id.Path); s != nil && req.Method == http.MethodGet && !s.readable() {
				return arm.ResourceNotFound(id)
			}
			return checkServerVersion(req)
		},
		List: func(c *arm.Cloud, _ *arm.Request, scope string) ([]arm.Resource, error) {
			return slices.DeleteFunc(slices.Clone(c.Members(scope, serverType)), func(r arm.Resource) bool { return !r.(*Server).readable() }), nil
		},
		Actions: map[string]arm.Action{"POST stop": power("Stopping", true), "POST start": power("Starting", false)},
	}
}

func power(state string, stopped bool) arm.Action {
	return arm.Acts(func(s *Server, c *arm.Cloud, _ *arm.Request) (*arm.Response, error) {
		return c.Accepted(c.Start(s, arm.Job{Pace: arm.Seconds(55, 60), State: state, Work: func() (any, error) {
			s.life.stopped = stopped
			return nil, nil
		}})), nil
	})
}

func (s *Server) readable() bool {
	return !s.life.readableAt.IsZero() && time.Now().After(s.life.readableAt)
}

func (s *Server) unavailable() error {
	return arm.Conflict("ServerUnavailableForOperation", "The server '%s' is stopped.", s.Name)
}

var sizes = map[string]*regexp.Regexp{
	"Burstable":       regexp.MustCompile(`^Standard_B(1ms|2s|(2|4|8|12|16|20)ms)$`),
	"GeneralPurpose":  regexp.MustCompile(`^Standard_D(2|4|8|16|32|48|64)(ds_v4|ads_v5)$`),
	"MemoryOptimized": regexp.MustCompile(`^Standard_E(2|4|8|16|20|32|48|64)(ds_v4|a?ds_v5)$`),
}

// Admit implements arm.Admitter.
func (s *Server) Admit(c *arm.Cloud) error {
	p := &s.Properties
	arm.Default(&p.Storage.SizeGB, 20)
	arm.Default(&p.Backup.RetentionDays, 7)
	switch size := sizes[s.SKU.Tier]; {
	case size == nil || !size.MatchString(s.SKU.Name):
		return arm.Invalid("InvalidParameterValue", "The tier '%s' has no size '%s'.", s.SKU.Tier, s.SKU.Name).At("sku")
	case p.Storage.SizeGB < 20 || p.Storage.SizeGB > 16384:
		return arm.Invalid("InvalidParameterValue", "Storage is from 20 to 16384 GiB.").At("storageSizeGB")
	case p.Backup.RetentionDays < 1 || p.Backup.RetentionDays > 35:
		return arm.Invalid("InvalidParameterValue", "Backups are kept for 1 to 35 days.").At("backupRetentionDays")
	case p.CreateMode != "" && !arm.Same(p.CreateMode, "Default"):
		return arm.NotSimulated("the createMode %s", p.CreateMode)
	}
	err := cmp.Or(
		arm.Enum("version", &p.Version, serverVersions[preview]...),
		arm.Enum("autoGrow", &p.Storage.AutoGrow, "Enabled", "Disabled"),
		arm.Enum("geoRedundantBackup", &p.Backup.GeoRedundant, "Disabled", "Enabled"),
	)
	if old := arm.Find[*Server](c, s.ID); old != nil {
		return cmp.Or(err, s.admitChange(old), s.admitStandby(old))
	}
	return cmp.Or(err, s.admitNew(c), s.admitStandby(nil))
}

func (s *Server) admitNew(c *arm.Cloud) error {
	s.life = &life{}
	p := s.Properties
	classes := 0
	for _, class := range []string{`[a-z]`, `[A-Z]`, `[0-9]`, `[^a-zA-Z0-9]`} {
		if regexp.MustCompile(class).MatchString(p.Password) {
			classes++
		}
	}
	switch {
	case slices.Contains([]string{"", "admin", "administrator", "azure_superuser", "guest", "public", "root", "sa"}, arm.Key(p.Login)):
		return arm.Invalid("InvalidLoginName", "The login name '%s' is empty or reserved.", p.Login)
	case len(p.Password) < 8 || len(p.Password) > 128 || classes < 3:
		return arm.Invalid("PasswordNotComplex", "A password has 8 to 128 characters of at least three classes.")
	case len(c.Referrers(s.host())) > 0:
		return arm.Conflict("ServerNameAlreadyExists", "The server name '%s' is already used.", s.Name)
	}
	return nil
}

func (s *Server) admitChange(old *Server) error {
	s.life = old.life
	p, was := &s.Properties, old.Properties
	arm.Default(&p.Login, was.Login)
	switch {
	case s.life.stopped:
		return s.unavailable()
	case p.Login != was.Login:
		return arm.Immutable("administratorLogin")
	case p.Version != was.Version:
		return arm.Immutable("version")
	case p.Storage.SizeGB < was.Storage.SizeGB:
		return arm.Invalid("InvalidParameterValue", "Storage cannot shrink.").At("storageSizeGB")
	}
	return nil
}

func (s *Server) host() string { return s.Name + ".mysql.database.azure.com" }

// Refs implements arm.Referrer. A server's name is unique in all subscriptions.
func (s *Server) Refs() []arm.Ref { return []arm.Ref{{From: s.ID, To: s.host()}} }

// Provision implements arm.Provisioner.
func (s *Server) Provision(c *arm.Cloud) error {
	err, isNew := s.life.mishap(), s.life.readableAt.IsZero()
	switch {
	case isNew && err != nil:
		c.Remove(s.ID)
	case isNew:
		s.life.readableAt = time.Now().Add(c.Real(readLag))
		c.Insert(secureTransport(s))
		insertSystemDatabases(c, s)
	}
	return err
}

// Deleting implements arm.Deleter.
func (s *Server) Deleting(*arm.Cloud) error { return s.life.mishap() }

// View implements arm.Viewer.
func (s *Server) View(c *arm.Cloud, _ url.Values) {
	p := &s.Properties
	p.Password, p.CreateMode, p.Host.Value = "", "", s.host()
	p.HighAvailability.view()
	switch state := c.State(s.ID); {
	case state == arm.Deleting:
		p.State.Value = "Dropping"
	case state != arm.Succeeded && state != arm.Failed:
		p.State.Value = state
	case arm.Find[*Server](c, s.ID).life.stopped:
		p.State.Value = "Stopped"
	default:
		p.State.Value = "Ready"
	}
}
