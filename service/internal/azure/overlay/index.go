package overlay

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/azure-operator/azure-operator/service/internal/azure"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

// index keeps a request from costing more the more clusters a plan has. IDs are held as their keys.
type index struct {
	// listedIn holds entries by the collections that show them, and within by the scopes that they lie in. Both keep the entries' order.
	listedIn, within map[string][]*entry
	// groupOwners holds, by group, the owners of what was read.
	groupOwners multimap[string, azure.Owner]
	// tagged holds VMs and scale sets by the objects that their tags have ever named, and machinesIn the machines that each is or has.
	tagged     multimap[Object, string]
	machinesIn multimap[string, string]
}

type multimap[K, V comparable] map[K]sets.Set[V]

func (m multimap[K, V]) insert(key K, value V) {
	if m[key] == nil {
		m[key] = sets.New[V]()
	}
	m[key].Insert(value)
}

func newIndex() index {
	return index{
		listedIn: map[string][]*entry{}, within: map[string][]*entry{},
		groupOwners: multimap[string, azure.Owner]{}, tagged: multimap[Object, string]{}, machinesIn: multimap[string, string]{},
	}
}

func (x index) addEntry(e *entry) {
	for collection := range collectionsOf(e.id) {
		x.listedIn[collection] = append(x.listedIn[collection], e)
	}
	for scope := model.ID(e.id.Key()).Parent(); scope != ""; scope = scope.Parent() {
		x.within[string(scope)] = append(x.within[string(scope)], e)
	}
}

// collectionsOf returns those whose lists show a resource.
func collectionsOf(id model.ID) sets.Set[string] {
	collections, subscription := sets.New(holder(id).Key()), model.Subscription(id.SubscriptionID())
	if id.Type() == "" || !id.Root().Equal(id) {
		return collections
	}
	collections.Insert(subscription.All(id.Type()).Key())
	if !id.Is(model.Deployments) && !id.Is(model.RoleAssignments) {
		collections.Insert(id.GroupID().Children("resources").Key())
	}
	return collections
}

// addRead takes a resource that Azure has.
func (x index) addRead(resource document) {
	if owner := resource.owner(); owner.Installation != "" {
		x.groupOwners.insert(resource.id().GroupID().Key(), owner)
	}
	x.addCompute(resource)
}

// addCompute takes a resource that was read or written, and ignores all but machines and scale sets.
func (x index) addCompute(resource document) {
	id := resource.id()
	if isMachine(id) {
		x.machinesIn.insert(id.Root().Key(), id.Key())
	}
	if isRoot(id, model.VirtualMachines) || isRoot(id, model.ScaleSets) {
		for _, object := range objectsOf(resource.owner(), resource.tag("cluster")) {
			x.tagged.insert(object, id.Key())
		}
	}
}
