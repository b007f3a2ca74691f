package mysql

import (
	"context"

	arm "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/mysql/armmysqlflexibleservers"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/keymutex"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/reason"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// charset is the only one that holds all of Unicode. A server of version 5.7 has another default.
const charset = "utf8mb4"

type databaseKeeper struct {
	deps *scope.Deps
	// locks let one object at a time become a database's owner.
	locks keymutex.KeyMutex
}

// Database returns the resource that keeps a MySQLDatabase's database.
func Database(deps *scope.Deps) chain.Resource[*scope.Database] {
	k := databaseKeeper{deps, keymutex.NewHashed(16)}
	return chain.NewResource("database", scope.Resuming(deps, k.ensure), scope.Resuming(deps, k.drop))
}

func databaseID(p *scope.Database) model.ID {
	return p.Placement.Server().Child("databases", p.Object.GetName())
}

// databaseState is what is known of a database.
type databaseState struct {
	exists, owned bool
	// seen says that it has existed for this object, and so may have had data.
	seen, adopts bool
}

// check returns a stall unless the database may be used or, if it does not exist, created.
func (s databaseState) check(id model.ID) error {
	switch {
	case s.exists && !s.owned && !s.adopts:
		return chain.Stalled(reason.NameInUse,
			"%s exists, and this object did not create it: use another name, or annotate the object with %s=true, after which deleting it drops the database",
			id.Describe(), model.AdoptAnnotation)
	case s.exists:
		return nil
	case s.seen:
		return chain.Stalled(reason.DatabaseDataLost,
			"%s is gone, and is not created again empty: restore it under the same name, or accept the loss by deleting this object and applying it again", id.Describe())
	case s.adopts && !s.owned:
		return nothingToAdopt(id)
	}
	return nil
}

func (k databaseKeeper) ensure(ctx context.Context, p *scope.Database) error {
	id, owned := databaseID(p), k.deps.OwnedIDs(p)
	k.locks.LockKey(id.Key())
	defer func() { _ = k.locks.UnlockKey(id.Key()) }()

	s := databaseState{owned: owned.Has(id), seen: p.Record().Database.Equal(id), adopts: model.Adopts(p.Object)}
	// A server that is yet to appear may come with a database of this name.
	if !s.owned || !s.seen {
		if err := scope.AwaitServer(ctx, &p.Base, id); err != nil {
			return err
		}
	}
	_, err := azure.Get[azure.Resource](ctx, p.Azure, id)
	if azure.IgnoreNotFound(err) != nil {
		return err
	}
	if s.exists = err == nil; !s.exists || !s.owned {
		p.ID.Set("")
	}
	if err := k.own(ctx, p, s); err != nil {
		return err
	}
	if !s.exists {
		if err := k.create(ctx, p); err != nil {
			return err
		}
	}
	p.ID.Set(id)
	return k.deps.Save(ctx, p, func(r *state.Record) { r.Database = id })
}

// own returns nil once the database is among the owned IDs of this object, and of no other.
func (k databaseKeeper) own(ctx context.Context, p *scope.Database, s databaseState) error {
	id := databaseID(p)
	if s.exists && s.owned && meta.IsStatusConditionTrue(scope.ConditionsOf(p.Object).GetConditions(), chain.ConditionReady) {
		return nil
	}
	if err := k.checkOtherOwners(ctx, p); err != nil {
		return err
	}
	if err := s.check(id); err != nil {
		return err
	}
	if err := k.deps.OwnedIDs(p).Add(ctx, id); err != nil {
		return err
	}
	if s.exists && !s.owned {
		announceAdoption(k.deps, p.Object, id)
	}
	return nil
}

// checkOtherOwners returns a stall if an object in another namespace owns the database. Unlike a
// firewall rule, a database is never taken from its owner.
func (k databaseKeeper) checkOtherOwners(ctx context.Context, p *scope.Database) error {
	id := databaseID(p)
	others, err := k.deps.OtherOwners(ctx, p.Object, &azurev1.MySQLDatabaseList{}, id)
	if len(others) == 0 {
		return err
	}
	server, err := azure.Get[azure.Resource](ctx, p.Azure, id.Parent())
	if err != nil {
		return azure.IgnoreNotFound(err)
	}
	for _, owned := range others {
		// Anyone can write a record, so it counts only if its namespace may use the server.
		if other := owned.Owner(); p.Azure.OpenTo(other.GetNamespace(), *server) {
			// This object may have the ID from an orphaned predecessor, whose database the other has adopted since.
			return chain.Join(k.deps.OwnedIDs(p).Drop(ctx, id), chain.Stalled(reason.NameInUse,
				"%s belongs to the MySQLDatabase %s/%s: use another name, or delete that object with the deletion policy orphan and adopt the database",
				id.Describe(), other.GetNamespace(), other.GetName()))
		}
	}
	return nil
}

func (k databaseKeeper) create(ctx context.Context, p *scope.Database) error {
	id := databaseID(p)
	_, err := azure.Ensure(ctx, p.Azure, id, func(live *arm.Database) error {
		if live.ID == nil {
			live.Properties = &arm.DatabaseProperties{Charset: new(charset)}
		}
		return nil
	})
	if chain.OutcomeOf(err).State == chain.StateStalled {
		// Whoever sees the refusal may create the database by hand, and that one is not ours to drop.
		return chain.Join(err, k.deps.OwnedIDs(p).Drop(ctx, id))
	}
	return err
}

func (k databaseKeeper) drop(ctx context.Context, p *scope.Database) error {
	id, owned := databaseID(p), k.deps.OwnedIDs(p)
	if p.GoesWithServer || !owned.Has(id) {
		return nil
	}
	if err := p.Azure.AwaitTurn(ctx, azure.Write{Verb: "delete", ID: id}); err != nil {
		return err
	}
	if err := k.checkOtherOwners(ctx, p); err != nil {
		return err
	}
	return owned.Delete(ctx, id.Equal)
}
