// Package mysql keeps a Flexible Server, the Secret with its administrator's password, and its databases.
package mysql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"k8s.io/utils/ptr"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

const defaultVersion = "8.4"

type keeper struct{ deps *scope.Deps }

// Server returns the resource.
func Server(deps *scope.Deps) chain.Resource[*scope.Server] {
	k := keeper{deps}
	return chain.NewResource("server", scope.Resuming(deps, k.ensure), scope.Resuming(deps, k.remove))
}

func idOf(p *scope.Server) model.ID { return p.Placement.ID(model.MySQLServers, p.Object.GetName()) }

func tlsID(p *scope.Server) model.ID {
	return idOf(p).Child("configurations", "require_secure_transport")
}

func (k keeper) ensure(ctx context.Context, p *scope.Server) error {
	live, err := k.observe(ctx, p)
	if err != nil {
		return err
	}
	if live == nil {
		err = k.checkCreation(ctx, p)
	} else if !p.Record().ServerCreated {
		if model.Adopts(p.Object) {
			announceAdoption(k.deps, p.Object, idOf(p))
		}
		err = k.deps.Save(ctx, p, func(r *state.Record) { r.ServerCreated = true })
	}
	if err != nil {
		return err
	}
	admin, err := k.credentials(ctx, p, live)
	if err != nil {
		return err
	}
	if err := ensureStandby(ctx, p, live); err != nil {
		return err
	}
	_, err = azure.Own(ctx, p.Azure, model.Ref{ID: idOf(p)}, nil, func(server *arm.Server) error { return setServer(server, p.Spec, admin) })
	if err != nil {
		return err
	}
	if live == nil {
		// Azure answers 404 for a new server for a moment, and this one has appeared between our two reads.
		return chain.Pending(reason.WaitingForAzure, "waiting for %s to be readable", idOf(p).Describe())
	}
	return azure.Patch(ctx, p.Azure, tlsID(p), func(live *arm.Configuration) *arm.Configuration {
		return tlsPatch(live, p.Spec.RequireTLS)
	})
}

// tlsPatch returns the change to the parameter require_secure_transport, or nil if it needs none.
func tlsPatch(live *arm.Configuration, required bool) *arm.Configuration {
	want := "OFF"
	if required {
		want = "ON"
	}
	if live.Properties != nil && strings.EqualFold(ptr.Deref(live.Properties.Value, ""), want) {
		return nil
	}
	return &arm.Configuration{Properties: &arm.ConfigurationProperties{Value: &want, Source: new(arm.ConfigurationSourceUserOverride)}}
}

// checkCreation returns nil if a server that Azure does not have may be created.
func (k keeper) checkCreation(ctx context.Context, p *scope.Server) error {
	secret, err := k.secret(ctx, p)
	if err != nil {
		return err
	}
	// The Secret also speaks for an earlier object, which was orphaned or is yet to be restored.
	if p.Record().ServerCreated || (secret != nil && secret.Annotations[model.ServerAnnotation] == idOf(p).Key()) {
		var tags []string
		for name, value := range p.Azure.Tags(nil) {
			tags = append(tags, name+"="+*value)
		}
		return chain.Stalled(reason.ServerDataLost,
			"%s has been deleted in Azure, and is not created again empty: within five days, restore it from Azure's backup under the same name and with the tags %s; "+
				"or accept the loss by deleting this object and applying it again", idOf(p).Describe(), strings.Join(slices.Sorted(slices.Values(tags)), " "))
	}
	if model.Adopts(p.Object) {
		return nothingToAdopt(idOf(p))
	}
	if _, err = azure.Get[azure.Resource](ctx, p.Azure, p.Placement.Group()); azure.IsNotFound(err) {
		return chain.Pending(reason.WaitingForResourceGroup, "waiting for the resource group %s", p.Placement.ResourceGroup)
	}
	return err
}

// observe returns the properties of our server, or nil if there is none. It begins the adoption of another.
func (k keeper) observe(ctx context.Context, p *scope.Server) (*arm.ServerProperties, error) {
	live, err := azure.Get[arm.Server](ctx, p.Azure, idOf(p))
	if azure.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if p.ID.Set(""); err != nil {
		return nil, nil
	}
	resource, properties := azure.ResourceOf(live), propertiesOf(live)
	owned := p.Azure.Owns(resource)
	if owned {
		p.ID.Set(idOf(p))
	} else if err := checkAdoption(resource, model.Adopts(p.Object)); err != nil {
		return nil, err
	}
	if err := checkPower(ptr.Deref(properties.State, "")); err != nil || owned {
		return properties, err
	}
	return nil, k.adopt(ctx, p, live)
}

// checkAdoption returns a stall unless a server that is not the object's may become that.
func checkAdoption(server azure.Resource, adopts bool) error {
	switch {
	case server.Managed():
		return chain.Stalled(reason.NameInUse,
			"%s belongs to the MySQLServer in its tags %s*: use another name; or delete that object with the deletion policy orphan, remove those tags, and adopt the server",
			server.ID.Describe(), model.TagPrefix)
	case !adopts:
		return chain.Stalled(reason.NameInUse,
			"%s exists, and this object did not create it: use another name, or annotate the object with %s=true to take the server over; databases and firewall rules need no MySQLServer",
			server.ID.Describe(), model.AdoptAnnotation)
	}
	return nil
}

// checkPower returns a stall if a server does not run, and so cannot be changed.
func checkPower(power arm.ServerState) error {
	if power == arm.ServerStateStopped || power == arm.ServerStateDisabled {
		return chain.Stalled(reason.ServerUnavailableForOperation, "the server is %s: start it in Azure", strings.ToLower(string(power)))
	}
	return nil
}

// setServer makes a server what the spec asks for. Only a new one is sent the password.
func setServer(server *arm.Server, spec model.Server, admin credentials) error {
	was := ptr.Deref(server.Properties, arm.ServerProperties{})
	want := &arm.ServerProperties{
		Storage: &arm.Storage{AutoGrow: nilIfZero(arm.EnableStatusEnum(spec.AutoGrow))},
		Backup:  &arm.Backup{BackupRetentionDays: nilIfZero(spec.BackupDays), GeoRedundantBackup: nilIfZero(arm.EnableStatusEnum(spec.GeoRedundant))},
	}
	if spec.StorageGB > ptr.Deref(ptr.Deref(was.Storage, arm.Storage{}).StorageSizeGB, 0) {
		want.Storage.StorageSizeGB = &spec.StorageGB
	}
	switch version := string(ptr.Deref(was.Version, "")); {
	case server.ID == nil:
		want.Version = new(arm.ServerVersion(cmp.Or(spec.Version, defaultVersion)))
		want.AdministratorLogin, want.AdministratorLoginPassword = &admin.username, &admin.password
		if spec.HighAvailability == model.ZoneRedundant {
			want.HighAvailability = &arm.HighAvailability{Mode: new(arm.HighAvailabilityModeZoneRedundant)}
		}
	case spec.Version != "" && spec.Version != version:
		return chain.Stalled(reason.ImmutableField, "spec.serverVersion: the server runs %s: write that, or upgrade the server in Azure first", version)
	}
	return azure.Merge(server, arm.Server{SKU: &arm.SKU{Name: &spec.SKU, Tier: new(arm.SKUTier(spec.Tier))}, Properties: want})
}

// nilIfZero returns nil for what the manifest leaves out.
func nilIfZero[V comparable](value V) *V {
	if value == *new(V) {
		return nil
	}
	return &value
}

func (k keeper) remove(ctx context.Context, p *scope.Server) error {
	if err := azure.DeleteOwned(ctx, p.Azure, idOf(p)); err != nil {
		return err
	}
	if model.Adopts(p.Object) && !p.Record().ServerCreated {
		return nil // The Secret is that of a server which this object has failed to name.
	}
	secret, err := k.secret(ctx, p)
	if err != nil || !deletedWith(secret, idOf(p)) {
		return err
	}
	return k.deps.Delete(ctx, secret)
}
