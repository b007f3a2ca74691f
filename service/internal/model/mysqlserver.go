package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
)

// Server is what a MySQLServer asks for. What is zero is Azure's to choose.
type Server struct {
	Placement
	// Host is the name that Azure will give the server.
	Host       string
	Version    string
	SKU, Tier  string
	RequireTLS bool

	// StorageGB is a lower bound, since storage grows by itself and never shrinks.
	StorageGB, BackupDays int32
	// GeoRedundant and AutoGrow are Enabled or Disabled.
	GeoRedundant, AutoGrow string
	HighAvailability       HighAvailability
}

// HighAvailability is the mode of a server's standby.
type HighAvailability string

// The modes that a manifest can ask for.
const (
	NoStandby     HighAvailability = "Disabled"
	ZoneRedundant HighAvailability = "ZoneRedundant"
)

const (
	minStorageMB, maxStorageMB = 20 << 10, 16 << 20
	maxBackupDays              = 35
)

var (
	serverName = nameRule{regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$`), "use 3 to 63 lower-case letters, digits and hyphens, and no domain"}

	flexibleSize     = regexp.MustCompile(`^standard_([bde])(\d+[a-z]*(?:_v\d+)?)$`)
	singleServerSize = regexp.MustCompile(`^(b|gp|mo)_gen\d_(\d+)$`)
	tiers            = map[string]string{"B": "Burstable", "D": "GeneralPurpose", "E": "MemoryOptimized"}

	serverDomains = map[string]string{
		"AzureChinaCloud": "mysql.database.chinacloudapi.cn", "AzureUSGovernmentCloud": "mysql.database.usgovcloudapi.net",
	}
)

// NewServer reads a MySQLServer. Its error is an *InvalidError.
func NewServer(settings Settings, obj *azurev1.MySQLServer) (Server, error) {
	var p validator
	spec := obj.Spec
	s := Server{Placement: p.account(settings, obj, spec.Account)}
	s.Host = p.name(namePath, obj.Name, serverName) + "." + cmp.Or(serverDomains[settings.Cloud], "mysql.database.azure.com")
	s.ResourceGroup = p.name(specPath.Child("resourceGroup"), strings.TrimSpace(spec.ResourceGroup), groupName)
	s.Location = p.location(specPath.Child("location"), spec.Location)
	if s.Version = oneOf(&p, specPath.Child("serverVersion"), spec.ServerVersion, "5.7", "8.0", "8.0.21", "8.4"); s.Version == "8.0" {
		s.Version = "8.0.21"
	}
	s.SKU, s.Tier = p.sku(spec.SKU)
	s.RequireTLS = oneOf(&p, specPath.Child("sslEnforcement"), spec.SSLEnforcement, "Enabled", "Disabled") != "Disabled"
	p.storage(&s, spec.StorageProfile)
	p.highAvailability(&s, spec.HighAvailability)
	p.retiredFields(obj)
	return s, p.err()
}

func (p *validator) sku(sku azurev1.SKU) (name, tier string) {
	path, written := specPath.Child("sku"), strings.ToLower(strings.TrimSpace(sku.Name))
	if old := singleServerSize.FindStringSubmatch(written); old != nil {
		p.add(path, "%s is a size of Single Server, which Azure has retired: write %s, without family, size and capacity", sku.Name, successor(old[1], old[2]))
		return "", ""
	}
	if sku.Family != "" || sku.Size != "" || sku.Capacity != 0 {
		p.add(path, "family, size and capacity are Single Server's: write only name and tier, as in {name: Standard_B1ms, tier: Burstable}, and give storage in spec.storageProfile.storageMB")
	}
	size := flexibleSize.FindStringSubmatch(written)
	if size == nil {
		p.add(path.Child("name"), "%q is not a size of Flexible Server: write one such as Standard_B1ms or Standard_D2ds_v4", sku.Name)
		return "", ""
	}
	series := strings.ToUpper(size[1])
	name, tier = "Standard_"+series+size[2], tiers[series]
	if given := strings.TrimSpace(sku.Tier); given != "" && !strings.EqualFold(given, tier) {
		p.add(path.Child("tier"), "%s is not in the tier %q: write %s", name, sku.Tier, tier)
	}
	return name, tier
}

// successor returns the sku of Flexible Server with as many cores as one of Single Server had.
func successor(tier, cores string) string {
	n, _ := strconv.Atoi(cores)
	series, size := "B", fmt.Sprintf("%dms", n)
	if tier != "b" {
		series, size = map[string]string{"gp": "D", "mo": "E"}[tier], fmt.Sprintf("%dds_v4", max(n, 2))
	}
	return fmt.Sprintf("{name: Standard_%s%s, tier: %s}", series, size, tiers[series])
}

func (p *validator) storage(s *Server, profile azurev1.StorageProfile) {
	path := specPath.Child("storageProfile")
	if mb := profile.StorageMB; mb != 0 && (mb < minStorageMB || mb > maxStorageMB) {
		p.add(path.Child("storageMB"), "Flexible Server cannot have %d MB: write %d to %d", mb, minStorageMB, maxStorageMB)
	}
	if days := profile.BackupRetentionDays; days < 0 || days > maxBackupDays {
		p.add(path.Child("backupRetentionDays"), "backups cannot be kept for %d days: write 1 to %d", days, maxBackupDays)
	}
	s.StorageGB, s.BackupDays = (profile.StorageMB+1023)/1024, profile.BackupRetentionDays
	s.GeoRedundant = oneOf(p, path.Child("geoRedundantBackup"), profile.GeoRedundantBackup, "Enabled", "Disabled")
	s.AutoGrow = oneOf(p, path.Child("storageAutogrow"), profile.StorageAutogrow, "Enabled", "Disabled")
}

func (p *validator) highAvailability(s *Server, ha azurev1.HighAvailability) {
	path := specPath.Child("highAvailability", "mode")
	if s.HighAvailability = oneOf(p, path, ha.Mode, ZoneRedundant, NoStandby); s.HighAvailability != ZoneRedundant {
		return
	}
	if s.Tier == tiers["B"] {
		p.add(path, "a Burstable server cannot have a standby: write a size such as Standard_D2ds_v4 in spec.sku.name")
	}
	if s.AutoGrow = cmp.Or(s.AutoGrow, "Enabled"); s.AutoGrow != "Enabled" {
		p.add(specPath.Child("storageProfile", "storageAutogrow"), "Azure requires Enabled for a server with a standby")
	}
}

// retiredFields answers what Azure Service Operator v1 took, and this operator does not.
func (p *validator) retiredFields(obj *azurev1.MySQLServer) {
	spec := obj.Spec
	if mode := strings.TrimSpace(spec.CreateMode); (mode != "" && !strings.EqualFold(mode, "Default")) || spec.ReplicaProperties.SourceServerID != "" {
		p.add(specPath.Child("createMode"), "replicas and restores are not supported: write Default and no replicaProperties for a new server, "+
			"or make a replica with `az mysql flexible-server replica create`, for which rules need no MySQLServer")
	}
	if spec.KeyVaultToStoreSecrets != "" {
		p.add(specPath.Child("keyVaultToStoreSecrets"), "Key Vault is not supported: remove this field, and read the password from the Secret %s", obj.Name)
	}
	if spec.AdminSecret != "" {
		p.add(specPath.Child("adminSecret"), "remove this field, and put username and password into a Secret %s with the label %s=%[1]s", obj.Name, ServerLabel)
	}
}
