package webhook

import "testing"

func TestWhichDatabasesAndStandbysAreAccepted(t *testing.T) {
	const standby, large = `highAvailability: {mode: ZoneRedundant}`, `sku: {name: Standard_D2ds_v4, tier: null}`
	all, reader := manifests(t), objects{}.reader(t)
	for _, c := range []struct{ kind, patch, want string }{
		{"MySQLDatabase", `metadata: {name: mysql}`, `metadata.name: .*system database`},
		{"MySQLDatabase", `metadata: {name: sys}`, `metadata.name: .*system database`},
		{"MySQLDatabase", `metadata: {name: a.b}`, `metadata.name: .*no periods`},
		{"MySQLDatabase", `spec: {server: db.mysql.database.azure.com}`, `spec.server: .*no domain`},
		{"MySQLServer", `spec: {` + standby + `, ` + large + `}`, ""},
		{"MySQLServer", `spec: {` + standby + `}`, `spec.highAvailability.mode: .*Burstable`},
		{"MySQLServer", `spec: {` + standby + `, ` + large + `, storageProfile: {storageAutogrow: Disabled}}`, `spec.storageProfile.storageAutogrow: `},
		{"MySQLServer", `spec: {highAvailability: {mode: SameZone}}`, `spec.highAvailability.mode: .*not supported`},
	} {
		t.Run(c.patch, func(t *testing.T) {
			_, err := Validate(t.Context(), reader, settings, nil, patched(t, all[c.kind], c.patch))
			assertVerdict(t, c.want, err)
		})
	}
}

func TestAServerThatIsKnownToHaveNoStandbyCannotGetOne(t *testing.T) {
	for was, want := range map[string]string{"Disabled": "spec.highAvailability.mode: .*only a new server", "null": ""} {
		all := running(t)
		all.patch(t, "MySQLServer", `spec: {sku: {name: Standard_D2ds_v4, tier: null}, highAvailability: {mode: `+was+`}}`)
		_, err := Validate(t.Context(), all.reader(t), settings, all["MySQLServer"], patched(t, all["MySQLServer"], `spec: {highAvailability: {mode: ZoneRedundant}}`))
		assertVerdict(t, want, err)
	}
}
