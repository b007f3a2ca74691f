package model_test

import (
	"encoding/base64"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

const (
	subscription = "6f1c2a34-5b6d-4e7f-8a90-1b2c3d4e5f60"
	group        = "/subscriptions/" + subscription + "/resourceGroups/demo"
	sshKey       = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
)

type manifests struct {
	cluster   clusterv1.Cluster
	infra     infrav1.AzureCluster
	masters   infrav1.AzureMachine
	pool      clusterv1.MachinePool
	poolInfra expv1.AzureMachinePool
}

// example returns the manual's example as the API server would store it.
func example(t *testing.T) *manifests {
	t.Helper()
	file, err := os.Open("../../../docs/examples/cluster.yaml")
	require.NoError(t, err)
	defer file.Close()
	var m manifests
	decoder := yaml.NewYAMLOrJSONDecoder(file, 4096)
	for _, into := range []any{&m.cluster, &m.infra, &m.masters, &m.pool, &m.poolInfra} {
		require.NoError(t, decoder.Decode(into))
	}
	// The hashes that tests hold to were stored for this version, whichever the manual shows.
	m.masters.Annotations[model.VersionAnnotation], m.pool.Spec.Template.Spec.Version = "v1.34.3", "v1.34.3"
	m.infra.Spec.ControlPlaneEnabled = true
	m.masters.Spec.Identity, m.masters.Spec.OSDisk.CachingType = "None", "None"
	m.poolInfra.Spec.Identity, m.poolInfra.Spec.OrchestrationMode = "None", "Uniform"
	return &m
}

type models struct {
	cluster model.Cluster
	masters model.Masters
	pool    model.NodeGroup
}

func (m *manifests) read() (r models, err error) {
	settings := model.Settings{Cloud: "AzurePublicCloud", SubscriptionID: subscription, IPAM: model.IPAM{VNetPrefix: 20, SubnetPrefix: 24}}
	if r.cluster, err = model.NewCluster(settings, &m.cluster, &m.infra); err != nil {
		return r, err
	}
	if r.masters, err = model.NewMasters(r.cluster, &m.masters); err != nil {
		return r, err
	}
	r.pool, err = model.NewPool(r.cluster, &m.pool, &m.poolInfra)
	return r, err
}

func (m *manifests) mustRead(t *testing.T) models {
	t.Helper()
	r, err := m.read()
	require.NoError(t, err)
	return r
}

// These are stored in Azure. Changing one orphans or replaces what users have.
func TestNamesAndHashesNeverChange(t *testing.T) {
	r := example(t).mustRead(t)
	set := model.MasterSet{Placement: r.masters.Placement, OS: model.Ubuntu}
	n := r.cluster.Network
	var names []string
	for _, id := range []model.ID{
		n.VNet.ID, n.ControlPlane.ID, r.pool.Subnet.ID, n.ControlPlaneSecurityGroup.ID, n.NodeSecurityGroup.ID, n.RouteTable.ID,
		n.NATGateway.ID, n.NATGateway.Address.ID, r.cluster.API.LoadBalancer, r.cluster.API.PublicIP.ID,
		set.ID(), set.Master(2).VM, set.Master(2).NIC, set.Master(2).EtcdDisk, r.cluster.MastersIdentity(), r.cluster.ScaleSet(r.pool.Name),
	} {
		assert.EqualValues(t, group, id.GroupID())
		names = append(names, id.Name())
	}
	assert.Equal(t, strings.Fields(`demo-vnet demo-controlplane-subnet demo-workers demo-controlplane-nsg demo-node-nsg demo-node-routetable
		demo-node-natgw pip-demo-node-natgw demo-public-lb pip-demo-apiserver
		demo-masters demo-master-2 demo-master-2-nic demo-master-2_etcddisk demo-masters demo-workers`), names)
	assert.Equal(t, "demo-a5bf889e", r.cluster.API.DNSLabel)
	assert.Equal(t, "v1-23374e91459f3222", r.masters.Hash())
	assert.Equal(t, "v1-23374e91459f3222", r.pool.Hash())
}

func TestManifestsAsPeopleTypeThemMeanTheSame(t *testing.T) {
	clean, typed := example(t), example(t)
	clean.masters.Spec.SSHPublicKey = base64.StdEncoding.EncodeToString([]byte(sshKey))
	typed.masters.Spec.SSHPublicKey = sshKey + " someone@laptop\r\n"
	typed.infra.Spec.Location, typed.poolInfra.Spec.Location = "West Europe", "WestEurope "
	typed.infra.Spec.SubscriptionID, typed.infra.Spec.AzureEnvironment = strings.ToUpper(subscription), "azurepubliccloud"
	typed.masters.Annotations[model.VersionAnnotation], typed.pool.Spec.Template.Spec.Version = " 1.34.3", "V1.34.3"
	typed.masters.Spec.OSDisk.OSType = "linux"
	assert.Equal(t, clean.mustRead(t), typed.mustRead(t))

	typed.masters.Spec.VMSize = "standard_d4s_v5"
	typed.masters.Spec.AdditionalTags = infrav1.Tags{"team": "shop"}
	assert.Equal(t, clean.mustRead(t).masters.Hash(), typed.mustRead(t).masters.Hash())
}

func TestWhatIsWrongIsNamedByItsPath(t *testing.T) {
	for path, spoil := range map[string]func(*manifests){
		"Cluster demo: spec.availabilityGates[0]": func(m *manifests) {
			m.cluster.Spec.AvailabilityGates = []clusterv1.ClusterAvailabilityGate{{ConditionType: "A"}}
		},
		"Cluster demo: spec.controlPlaneRef":             func(m *manifests) { m.cluster.Spec.ControlPlaneRef.Name = "other" },
		"Cluster demo: spec.clusterNetwork:":             func(m *manifests) { m.cluster.Spec.ClusterNetwork.Pods.CIDRBlocks = []string{"10.96.0.0/16"} },
		"spec.clusterNetwork.services.cidrBlocks[0]":     func(m *manifests) { m.cluster.Spec.ClusterNetwork.Services.CIDRBlocks = []string{"10.96.0.0/33"} },
		"spec.networkSpec.vnet.cidrBlocks[0]: 10.0.0.1/": func(m *manifests) { m.infra.Spec.NetworkSpec.Vnet.CIDRBlocks = []string{"10.0.0.1/20"} },
		"metadata.name":                            func(m *manifests) { m.infra.Name = "demo.example" },
		"spec.location":                            func(m *manifests) { m.infra.Spec.Location = "x' or '1" },
		"spec.resourceGroup":                       func(m *manifests) { m.infra.Spec.ResourceGroup = "a/../b" },
		"spec.subscriptionID":                      func(m *manifests) { m.infra.Spec.SubscriptionID = "${SUBSCRIPTION}" },
		"spec.additionalTags[a/b]":                 func(m *manifests) { m.infra.Spec.AdditionalTags = infrav1.Tags{"a/b": "c"} },
		"spec.additionalTags[Azure-Operator-Name]": func(m *manifests) { m.masters.Spec.AdditionalTags = infrav1.Tags{"Azure-Operator-Name": "x"} },
		"spec.allocatePublicIP":                    func(m *manifests) { m.masters.Spec.AllocatePublicIP = true },
		"spec.spotVMOptions":                       func(m *manifests) { m.masters.Spec.SpotVMOptions = &infrav1.SpotVMOptions{} },
		"spec.identity":                            func(m *manifests) { m.masters.Spec.Identity = "Federated" },
		"spec.sshPublicKey":                        func(m *manifests) { m.masters.Spec.SSHPublicKey = "hunter2" },
		"spec.image:":                              func(m *manifests) { m.masters.Spec.Image = &infrav1.Image{ID: new("[listKeys('x')]")} },
		"annotations[azure-operator.dev/replicas]": func(m *manifests) { m.masters.Annotations[model.ReplicasAnnotation] = "2" },
		"kubernetes-version]: v1.99.0":             func(m *manifests) { m.masters.Annotations[model.VersionAnnotation] = "v1.99.0" },
		"spec.template.osDisk.osType":              func(m *manifests) { m.poolInfra.Spec.Template.OSDisk.OSType = "Windows" },
		"spec.template.vmExtensions[0].publisher":  func(m *manifests) { m.poolInfra.Spec.Template.VMExtensions = []infrav1.VMExtension{{Name: "x"}} },
		"spec.template.subnetName":                 func(m *manifests) { m.poolInfra.Spec.Template.SubnetName = "unlisted" },
		"MachinePool demo-workers: spec.replicas":  func(m *manifests) { m.pool.Spec.Replicas = new(int32(1001)) },
		"spec.template.spec.bootstrap.configRef":   func(m *manifests) { m.pool.Spec.Template.Spec.Bootstrap.ConfigRef.Name = "x" },
	} {
		t.Run(path, func(t *testing.T) {
			m := example(t)
			spoil(m)
			_, err := m.read()
			assert.ErrorContains(t, err, path)
		})
	}
}

func TestAZoneCanBeKeptFromTheMasters(t *testing.T) {
	m := example(t)
	m.infra.Spec.FailureDomains = clusterv1beta1.FailureDomains{"1": {ControlPlane: false}}
	assert.Equal(t, []string{"2", "3"}, m.mustRead(t).cluster.MasterZones([]string{"1", "2", "3"}))
	m.infra.Spec.FailureDomains["3"] = clusterv1beta1.FailureDomainSpec{ControlPlane: true}
	assert.Equal(t, []string{"3"}, m.mustRead(t).cluster.MasterZones([]string{"1", "2", "3"}))
}

func TestAMistypedWindowStallsTheClusterAndStopsOnlyRolls(t *testing.T) {
	m, now := example(t), time.Now()
	model.Annotate(&m.cluster, model.WindowAnnotation, "saturdays")
	require.ErrorContains(t, model.CheckCluster(&m.cluster), model.WindowAnnotation)
	assert.True(t, m.mustRead(t).cluster.Window.Opens(now).After(now.AddDate(100, 0, 0)))
}

func TestARecordIsOnlyItsOwnObjects(t *testing.T) {
	m := example(t)
	model.WriteAnnotation(&m.infra, model.PlacementAnnotation, m.mustRead(t).cluster.Placement)

	m.infra.Name = "copy"
	placement, err := model.PlacementOf(&m.infra)
	require.NoError(t, err)
	assert.Nil(t, placement)
}

func TestIDsAreReadWhateverTheirNames(t *testing.T) {
	vnet := model.Subscription(subscription).Group("Providers").Resource(model.VirtualNetworks, "providers")
	subnet := vnet.Child("subnets", "a")
	assert.Equal(t, vnet, subnet.Root())
	assert.Equal(t, vnet, subnet.Parent())
	assert.True(t, subnet.In("Subnets"))
	assert.Equal(t, "virtualNetworks/providers/subnets/a", subnet.Describe())
	assert.Equal(t, "resourceGroups/Providers", subnet.GroupID().Describe())
	assert.Empty(t, subnet.GroupID().Type())
	assert.Equal(t, model.RoleAssignments, subnet.Resource(model.RoleAssignments, "x").Type())
	assert.Contains(t, vnet.ProviderID(), "azure:///subscriptions/"+subscription+"/resourceGroups/providers/providers/")
}

func TestTheManualListsEverySupportedField(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/fields.md")
	require.NoError(t, err)
	section := func(title string) string {
		_, text, _ := strings.Cut(string(manual), "\n## "+title+"\n")
		text, _, _ = strings.Cut(text, "\n## ")
		return text
	}
	// What kinds have in common is listed once, without the start of its path.
	shared := section("Machines") + section("KubeadmConfig") + section("ClusterClass")
	starts := regexp.MustCompile(`^(template\.(spec\.)?|kubeadmConfigSpec\.|networkSpec\.\w+OutboundLB\.|(topology\.)?(controlPlane|workers\.\w+\[])\.)`)
	for kind, fields := range model.SupportedFields {
		for _, field := range fields {
			if !strings.Contains(section(kind), "`"+field+"`") {
				assert.Contains(t, section(kind)+shared, "`"+starts.ReplaceAllString(field, "")+"`", "docs/fields.md, under %s", kind)
			}
		}
	}
}
