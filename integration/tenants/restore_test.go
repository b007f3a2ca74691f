package tenants_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// estate is one of everything: a cluster that has its own identity, and a database that admits it.
type estate struct {
	*world.World
	world.Manifests
	identity *infrav1.AzureClusterIdentity
	secret   *corev1.Secret
	database []client.Object
	md       *clusterv1.MachineDeployment
	template *infrav1.AzureMachineTemplate
}

func TestAClusterOutlivesItsManagementClusterAndItsCredentials(t *testing.T) {
	e := newEstate(t)
	// A backup may be taken before an object's first resource has run, and only a finalizer saves its copy from the garbage collector.
	e.Create(e.Cluster, e.AzureMachine)
	e.AwaitCondition(e.AzureMachine, "Ready", "WaitingForAzureCluster")
	assert.NotEmpty(t, e.AzureMachine.Finalizers)
	e.Create(append(e.database, e.identity, e.secret, e.AzureCluster, e.MachinePool, e.AzureMachinePool, e.md, e.template)...)
	e.AwaitReady(e.objects()...)
	gitOpsToolsWait(e.World, e.Manifests, append(e.database, e.identity)...)
	e.AwaitReady(e.objects()...)
	writes, nodes, kept := e.AzureWrites(), e.NodeUIDs("demo"), e.irreplaceable()

	for _, step := range []func(){e.isSyncedFromAnExport, e.isRestoredOwnersLast, e.isRestoredBeforeTheOperatorRuns, e.isRestoredAsVeleroDoes, e.signsInAnotherWay} {
		step()
		e.AwaitReady(e.objects()...)
		require.Equal(t, writes, e.AzureWrites())
		require.Equal(t, kept, e.irreplaceable())
		require.Len(t, e.Machines(nil), 3)
	}
	assert.Equal(t, nodes, e.NodeUIDs("demo"))

	// What was restored owns its things as before.
	e.Delete(e.MachinePool, e.md)
	e.AwaitGone(e.AzureMachinePool, e.md)
	assert.Len(t, world.List[armnetwork.Subnet](e.World, e.Network("demo", "virtualNetworks/demo-vnet/subnets")), 1)
	e.Delete(e.secret, e.identity, e.Cluster, e.database[0], e.database[1])
	e.AwaitGone(append(e.objects(), e.secret)...)
	e.AssertNothingIsLeft()
}

func newEstate(t *testing.T) *estate {
	w := world.New(t)
	name := metav1.ObjectMeta{Name: "azure"}
	e := &estate{
		World: w, Manifests: w.Example("demo"),
		secret: &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"clientSecret": w.Sim.Operator().ClientSecret}},
		identity: &infrav1.AzureClusterIdentity{ObjectMeta: name, Spec: infrav1.AzureClusterIdentitySpec{
			Type: infrav1.ServicePrincipal, TenantID: w.Sim.TenantID(), ClientID: w.Sim.Operator().ClientID,
			ClientSecret: corev1.SecretReference{Name: name.Name}, AllowedNamespaces: &infrav1.AllowedNamespaces{},
		}},
	}
	e.AzureCluster.Spec.IdentityRef = &corev1.ObjectReference{Kind: "AzureClusterIdentity", Name: name.Name}
	e.MachinePool.Spec.Replicas = new(int32(1))
	e.md, e.template = e.Deployment("demo-md", 1)

	file, err := os.Open("../../docs/examples/database.yaml")
	require.NoError(t, err)
	defer file.Close()
	e.database = []client.Object{&azurev1.ResourceGroup{}, &azurev1.MySQLServer{}, &azurev1.MySQLFirewallRule{}, &azurev1.MySQLFirewallRule{}}
	decoder := yaml.NewYAMLOrJSONDecoder(file, 4096)
	for _, obj := range e.database {
		require.NoError(t, decoder.Decode(obj))
	}
	return e
}

// objects are those that have a condition Ready, owners first.
func (e *estate) objects() []client.Object {
	return slices.Concat([]client.Object{e.identity}, e.All(), []client.Object{e.md}, e.database)
}

// changedByRestore matches the UID of a record's object, and since when the masters are in their state.
// They leave it whenever their API cannot be reached, as while the cache lacks a kubeconfig that was made again.
// An AzureCluster that is reconciled while a group of workers is missing also appends that group's subnet to its own.
var changedByRestore = regexp.MustCompile(`"(uid|since)":"[^"]*"|,"[^"]*/subnets/demo-(md|workers)"`)

// irreplaceable returns the keys, passwords, records and ranges. A kubeconfig can be made again from the CA.
func (e *estate) irreplaceable() map[string]string {
	all := map[string]string{}
	for _, obj := range e.SecretsAndRanges() {
		if secret, ok := obj.(*corev1.Secret); ok {
			if text, isRecord := secret.Data["state.json"]; isRecord {
				secret.Data["state.json"] = changedByRestore.ReplaceAll(text, nil)
			}
			all[obj.GetName()] = fmt.Sprintf("%s", secret.Data)
		} else {
			all[obj.GetName()] = obj.(*v1alpha1.AddressRange).Spec.CIDR
		}
	}
	delete(all, "demo-kubeconfig")
	delete(all, e.secret.Name)
	return all
}

// lose stops the operator and takes every object away, as if the management
// cluster were a new one. It returns the backup, in which owners come first.
func (e *estate) lose() (backup []*unstructured.Unstructured) {
	e.Stop()
	all := slices.Concat(e.SecretsAndRanges(), []client.Object{e.template}, e.objects(), e.MachinesAndSets())
	for _, obj := range all {
		saved := stored(e.World, obj)
		saved.SetUID("")
		saved.SetResourceVersion("")
		delete(saved.Object, "status")
		backup = append(backup, saved)
	}
	for _, obj := range slices.Backward(all) {
		e.Edit(obj, func() { obj.SetFinalizers(nil) })
		e.Delete(obj)
	}
	e.AwaitGone(all...)
	return backup
}

// restore leaves an object that exists as it is, as backup tools do.
func (e *estate) restore(obj *unstructured.Unstructured) {
	if err := e.Kube.Create(e.T.Context(), obj.DeepCopy()); !apierrors.IsAlreadyExists(err) {
		require.NoError(e.T, err)
	}
}

// restoreSlowly lets the running operator make what it can of each object before the next arrives.
func (e *estate) restoreSlowly(backup []*unstructured.Unstructured) {
	e.Start()
	for _, obj := range backup {
		e.restore(obj)
		if slices.Contains([]string{"Secret", "AddressRange", "AzureMachineTemplate", "Machine", "MachineSet"}, obj.GetKind()) {
			continue
		}
		e.Await(func() error {
			seen := obj.DeepCopy()
			err := e.Kube.Get(e.T.Context(), client.ObjectKeyFromObject(obj), seen)
			return world.Unless(err == nil && seen.GetDeletionTimestamp() == nil && world.Condition(seen, "Ready").Reason != "", "%s has not been reconciled: %v", obj.GetName(), err)
		})
	}
}

func shuffled(backup []*unstructured.Unstructured, seed uint64) []*unstructured.Unstructured {
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	return backup
}

// isSyncedFromAnExport puts the UID marker of an earlier object on one whose owner lives.
func (e *estate) isSyncedFromAnExport() {
	uid := string(e.AzureCluster.UID)
	e.Annotate(e.AzureCluster, "owned", "an-earlier-uid")
	e.Await(func() error {
		require.NoError(e.T, e.Refresh(e.AzureCluster))
		return world.Unless(e.AzureCluster.Annotations["azure-operator.dev/owned"] == uid, "the object is not the one that it was, with its own UID marker")
	})
}

// isRestoredOwnersLast is the worst order: what can be missed is, for as long as it can be.
func (e *estate) isRestoredOwnersLast() {
	backup := e.lose()
	slices.Reverse(backup)
	var last []*unstructured.Unstructured
	e.restoreSlowly(slices.DeleteFunc(backup, func(obj *unstructured.Unstructured) bool {
		late := obj.GetKind() == "Secret" && obj.GetName() != e.secret.Name
		if late {
			last = append(last, obj)
		}
		return late
	}))
	assert.Contains(e.T, e.AwaitCondition(e.AzureMachine, "Ready", "WaitingForRestore"), "demo-master-0-azuremachine-state")
	for _, obj := range last {
		if strings.HasSuffix(obj.GetName(), "-state") {
			e.restore(obj)
		}
	}
	e.AwaitStalled(e.AzureMachine, "AuthorityMissing")
	assertHealth(e.T, degraded, stored(e.World, e.AzureMachine))
	for _, obj := range last {
		if name := obj.GetName(); name != "demo-ssh" && name != "demo-workers-join-token" {
			e.restore(obj)
		}
	}
	assert.Contains(e.T, e.AwaitCondition(e.AzureMachine, "Ready", "WaitingForRestore"), "demo-ssh")
	assert.Contains(e.T, e.AwaitCondition(e.AzureMachinePool, "Ready", "WaitingForRestore"), "demo-workers-join-token")
	for _, obj := range last {
		e.restore(obj)
	}
}

func (e *estate) isRestoredBeforeTheOperatorRuns() {
	backup := shuffled(e.lose(), 1)
	for _, obj := range backup {
		e.restore(obj)
	}
	for _, obj := range backup {
		e.Await(func() error {
			if obj.GetKind() == "MachineSet" { // It has no finalizer.
				return world.Unless(apierrors.IsNotFound(e.Refresh(&clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: obj.GetName()}})), "the MachineSet is still there")
			}
			collected := len(obj.GetOwnerReferences()) == 0 || stored(e.World, obj).GetDeletionTimestamp() != nil
			return world.Unless(collected, "the garbage collector has not come for %s", obj.GetName())
		})
	}
	e.Start()
}

// isRestoredAsVeleroDoes drops the owner references.
func (e *estate) isRestoredAsVeleroDoes() {
	backup := shuffled(e.lose(), 2)
	for _, obj := range backup {
		obj.SetOwnerReferences(nil)
	}
	e.restoreSlowly(backup)
}

// signsInAnotherWay goes through a state in which no sign-in can work, to know that the old one is given up.
func (e *estate) signsInAnotherWay() {
	certificate, err := e.Sim.AddCertificate(e.Sim.Operator())
	require.NoError(e.T, err)
	e.Edit(e.identity, func() { e.identity.Spec.Type = infrav1.ServicePrincipalCertificate })
	e.AwaitStalled(e.AzureCluster, "InvalidIdentity")
	e.Edit(e.secret, func() { e.secret.Data["clientSecret"] = certificate })
	e.AwaitReady(e.AzureCluster)
	e.AwaitReads(1, "/virtualMachineScaleSets/demo-workers")
}
