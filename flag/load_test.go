package flag_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/flag"
)

// input is what a user gives the daemon.
type input struct {
	args   string
	env    map[string]string
	config string
}

func (in input) load(t *testing.T) (flag.Flags, error) {
	t.Helper()
	args := strings.Fields(in.args)
	if in.config != "" {
		args = append(args, "--config", write(t, in.config))
	}
	set := pflag.NewFlagSet("daemon", pflag.ContinueOnError)
	loader := flag.NewLoader(set, flag.Defaults())
	require.NoError(t, set.Parse(args))
	return loader.Load(func(name string) string { return in.env[name] })
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEveryFieldIsTheSettingNamedByItsPath(t *testing.T) {
	samples := map[reflect.Type]string{
		reflect.TypeFor[string](): "text", reflect.TypeFor[[]string](): "a,b", reflect.TypeFor[int](): "7", reflect.TypeFor[bool](): "true",
		reflect.TypeFor[time.Duration](): "7s", reflect.TypeFor[netip.Prefix](): "10.7.0.0/16", reflect.TypeFor[[]netip.Prefix](): "10.7.0.0/16",
	}
	special := map[string]string{"log.level": "debug", "service.azure.cloud": flag.ChinaCloud, "service.leaderelection.enabled": "false"}

	var visit func(path string, kind reflect.Type, index []int)
	visit = func(path string, kind reflect.Type, index []int) {
		sample, isLeaf := samples[kind]
		if !isLeaf {
			for field := range kind.Fields() {
				visit(strings.TrimPrefix(path+"."+strings.ToLower(field.Name), "."), field.Type, append(index, field.Index...))
			}
			return
		}
		if text, ok := special[path]; ok {
			sample = text
		}
		flags, err := input{config: path + ": " + sample}.load(t)
		if path == "service.azure.cli" {
			assert.ErrorContains(t, err, "is not a setting", "a daemon must never run az")
			return
		}
		require.NoError(t, err)
		field, want := reflect.ValueOf(&flags).Elem().FieldByIndex(index), reflect.ValueOf(flag.Defaults()).FieldByIndex(index)
		assert.NotEqual(t, want.Interface(), field.Interface(), "%s sets its field", path)
		field.Set(want)
		assert.Equal(t, flag.Defaults(), flags, "%s sets no other", path)
	}
	visit("", reflect.TypeFor[flag.Flags](), nil)
}

func TestEverySpellingGivesTheSameSettings(t *testing.T) {
	want := flag.Defaults()
	want.Service.Installation = "1.10"
	want.Service.IPAM.Reserved = []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("10.2.0.0/16")}
	want.Service.IPAM.VNetPrefix = 16
	want.Log.Level = "debug"

	const nested = "service:\n  installation: 1.10\n  ipam:\n    reserved: [10.1.0.0/16, 10.2.0.0/16]\n    vnetprefix: 16\nlog:\n  level: debug\n"
	for name, in := range map[string]input{
		"flags":          {args: "--service.installation 1.10 --service.ipam.reserved 10.1.0.0/16,10.2.0.0/16 --service.ipam.vnetprefix 16 --log.level debug"},
		"repeated flags": {args: "--Service.Installation=1.10 --service.ipam.reserved=10.1.0.0/16 --service.ipam.reserved=10.2.0.0/16 --service.ipam.vnetPrefix=/16 --log.level=DEBUG"},
		"environment": {env: map[string]string{
			"AZURE_OPERATOR_SERVICE_INSTALLATION": "1.10\r", "AZURE_OPERATOR_SERVICE_IPAM_RESERVED": "10.1.0.0/16, 10.2.0.0/16",
			"AZURE_OPERATOR_SERVICE_IPAM_VNETPREFIX": "16", "AZURE_OPERATOR_LOG_LEVEL": "Debug", "AZURE_OPERATOR_SERVICE_RESYNC": "",
		}},
		"file":               {config: nested},
		"file from Windows":  {config: "\ufeff" + strings.ReplaceAll(nested, "\n", "\r\n")},
		"file in upper case": {config: strings.ToUpper(nested)},
		"dotted keys":        {config: "---\nservice.installation: '1.10'\nservice.ipam:\n  reserved: 10.1.0.0/16,10.2.0.0/16\n  vnetPrefix: 16\nserver:\n---\nlog.level: debug\n---\n"},
	} {
		t.Run(name, func(t *testing.T) {
			flags, err := in.load(t)
			require.NoError(t, err)
			assert.Equal(t, want, flags)
		})
	}
}

func TestEachSourceOverridesTheOneBefore(t *testing.T) {
	in := input{env: map[string]string{}}
	wins := func(want string) {
		flags, err := in.load(t)
		require.NoError(t, err)
		assert.Equal(t, want, flags.Service.Azure.TenantID)
	}
	in.env[flag.DefaultsVariable] = write(t, "service.azure.tenantid: defaults")
	wins("defaults")
	in.env["AZURE_TENANT_ID"] = "fallback"
	wins("fallback")
	in.config = "service.azure.tenantid: file"
	wins("file")
	in.env["AZURE_OPERATOR_SERVICE_AZURE_TENANTID"] = "variable"
	wins("variable")
	in.args = "--service.azure.tenantid=flag"
	wins("flag")
	in.args = "--service.azure.tenantid="
	wins("")
}

func TestUnreadableInputIsReportedWhereItWasWritten(t *testing.T) {
	for want, in := range map[string]input{
		`--service.resync: "5" is not a duration`:                       {args: "--service.resync 5"},
		`--service.ipam.reserved: "10.1.0.0" is not a range`:            {args: "--service.ipam.reserved 10.0.0.0/16,10.1.0.0"},
		`--log.level: "loud" is not one of debug, info`:                 {args: "--log.level loud"},
		`--config: open nowhere.yaml`:                                   {args: "--config nowhere.yaml"},
		`AZURE_OPERATOR_SERVICE_WORKERS: "many" is not a whole number`:  {env: map[string]string{"AZURE_OPERATOR_SERVICE_WORKERS": "many"}},
		`config.yaml:2: service.resnyc is not a setting`:                {config: "service:\n  resnyc: 1m"},
		`config.yaml:1: servcie is not a setting`:                       {config: "servcie: {}"},
		`config.yaml:2: log.level is set twice`:                         {config: "log: {level: info}\nLog.Level: debug"},
		`config.yaml:1: service.installation: expected a plain value`:   {config: "service.installation: [a, b]"},
		`config.yaml:1: expected keys with values`:                      {config: "service: fast"},
		`service.azure.managedidentity: "ok" is neither true nor false`: {config: "service.azure.managedidentity: ok"},
		`config.yaml: yaml: line 2`:                                     {config: "service:\n\tresync: 1m"},
	} {
		_, err := in.load(t)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheClientSecretIsRefusedAsAnArgumentWithoutBeingRepeated(t *testing.T) {
	_, err := input{args: "--service.azure.clientsecret hunter2"}.load(t)
	require.ErrorContains(t, err, "AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRET")
	assert.NotContains(t, err.Error(), "hunter2")
}
