package mysql

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// adopt gives an existing server our tags, if the spec then changes nothing in it. It never returns nil,
// since the server has to be read again.
func (k keeper) adopt(ctx context.Context, p *scope.Server, live *arm.Server) error {
	id := idOf(p)
	if azure.ResourceOf(live).Busy() {
		return chain.Pending(reason.WaitingForAzure, "waiting for an operation on %s to end", id.Describe())
	}
	tls, err := azure.Get[arm.Configuration](ctx, p.Azure, tlsID(p))
	if err != nil {
		return err
	}
	if found := differences(p.Spec, live, tls); len(found) > 0 {
		return chain.Stalled(reason.AdoptionRefused, "adoption changes nothing in %s, so first write what it has: %s", id.Describe(), strings.Join(found, "; "))
	}
	if err := k.adoptSecret(ctx, p, ptr.Deref(propertiesOf(live).AdministratorLogin, "")); err != nil {
		return err
	}
	err = azure.Patch(ctx, p.Azure, id, func(now *arm.Server) *arm.Server {
		if azure.ResourceOf(now).Managed() {
			return nil
		}
		// A PATCH replaces all tags.
		tags := map[string]*string{}
		maps.Copy(tags, now.Tags)
		maps.Copy(tags, p.Azure.Tags(nil))
		return &arm.Server{Tags: tags}
	})
	return cmp.Or[error](err, chain.Pending(reason.WaitingForAzure, "waiting for %s to show its new tags", id.Describe()))
}

// differences names the fields of the spec that would change the server, each with the server's value.
func differences(spec model.Server, live *arm.Server, tls *arm.Configuration) (found []string) {
	compare := func(path, want, has string) {
		if want != "" && !strings.EqualFold(want, has) {
			found = append(found, fmt.Sprintf("spec.%s: %s, not %s", path, has, want))
		}
	}
	p := propertiesOf(live)
	storage, backup := ptr.Deref(p.Storage, arm.Storage{}), ptr.Deref(p.Backup, arm.Backup{})

	// MySQL answers with a region's display name, such as West Europe.
	compare("location", spec.Location, strings.ToLower(strings.ReplaceAll(text(live.Location), " ", "")))
	compare("serverVersion", spec.Version, text(p.Version))
	compare("sku.name", spec.SKU, text(ptr.Deref(live.SKU, arm.SKU{}).Name))
	if tlsPatch(tls, spec.RequireTLS) != nil {
		values := map[bool]string{true: "Enabled", false: "Disabled"}
		compare("sslEnforcement", values[spec.RequireTLS], values[!spec.RequireTLS])
	}
	if has := ptr.Deref(storage.StorageSizeGB, 0); spec.StorageGB > has {
		compare("storageProfile.storageMB", fmt.Sprint(spec.StorageGB*1024), fmt.Sprint(has*1024))
	}
	if spec.BackupDays != 0 {
		compare("storageProfile.backupRetentionDays", fmt.Sprint(spec.BackupDays), fmt.Sprint(ptr.Deref(backup.BackupRetentionDays, 0)))
	}
	compare("storageProfile.geoRedundantBackup", spec.GeoRedundant, text(backup.GeoRedundantBackup))
	compare("storageProfile.storageAutogrow", spec.AutoGrow, text(storage.AutoGrow))
	compare("highAvailability.mode", string(spec.HighAvailability), string(standbyOf(p)))
	return found
}

// adoptSecret returns nil once the server's Secret has our label, and the name of its administrator.
// Azure never tells a password, so that one is taken on trust.
func (k keeper) adoptSecret(ctx context.Context, p *scope.Server, login string) error {
	name := p.Object.GetName()
	secret, err := k.secret(ctx, p)
	source := secret
	if secret == nil && err == nil {
		// Azure Service Operator v1 put the kind before the name, unless it was told to use its first naming scheme.
		source, err = k.deps.Secrets(p).Get(ctx, "mysqlserver-"+name)
	}
	if err != nil {
		return err
	}
	if err := checkAdoptedSecret(source, name, login); err != nil {
		return err
	}
	if secret == nil {
		return k.deps.Create(ctx, newSecret(p, credentialsIn(source)))
	}
	return k.deps.Edit(ctx, secret, func() {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, model.ServerLabel, name)
		secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, model.IsParent)
	})
}

// checkAdoptedSecret returns a stall unless the Secret, which may be nil, is the server's by our
// label or by the key that Azure Service Operator v1 wrote, and is for its administrator.
func checkAdoptedSecret(secret *corev1.Secret, server, login string) error {
	switch {
	case secret == nil:
		return chain.Stalled(reason.AdoptionRefused,
			"the password is not reset, and Azure does not tell it: save %s (%s) and %s in a Secret %s with the label %s=%[4]s",
			usernameKey, login, passwordKey, server, model.ServerLabel)
	case !isFor(secret, server) && string(secret.Data[nameKey]) != server:
		return secretInUse(secret.Name, server)
	case string(secret.Data[usernameKey]) != login || len(secret.Data[passwordKey]) == 0:
		return chain.Stalled(reason.InvalidSecret, "the Secret %s needs the server's administrator, %s, in the key %s, and the key %s", secret.Name, login, usernameKey, passwordKey)
	}
	return nil
}

// nothingToAdopt refuses to create what the manifest expects to exist, with data.
func nothingToAdopt(id model.ID) error {
	return chain.Stalled(reason.NothingToAdopt, "there is no %s in the resource group %s to adopt: correct the manifest, or remove the annotation %s to create an empty one",
		id.Describe(), id.GroupID().Name(), model.AdoptAnnotation)
}

func announceAdoption(deps *scope.Deps, obj client.Object, id model.ID) {
	deps.Events.Eventf(obj, nil, corev1.EventTypeNormal, string(reason.Adopted), "Adopt",
		"%s is adopted: from now on, deleting this object deletes it with its data, unless the deletion policy says otherwise", id.Describe())
}

func propertiesOf(server *arm.Server) *arm.ServerProperties {
	return cmp.Or(server.Properties, &arm.ServerProperties{})
}

func text[S ~string](value *S) string { return string(ptr.Deref(value, "")) }
