package capz

import (
	"encoding/json"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/azure"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/resourceskus"
	"sigs.k8s.io/cluster-api-provider-azure/azure/services/virtualmachineimages"
	azureutil "sigs.k8s.io/cluster-api-provider-azure/util/azure"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// object is the JSON of a request, or of a Kubernetes object that has no Go type here.
type object = map[string]any

func toJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only plain data gets here.
	}
	return string(text)
}

func (c *Cluster) group() string                 { return c.AzureCluster.Spec.ResourceGroup }
func (c *Cluster) location() string              { return c.AzureCluster.Spec.Location }
func (c *Cluster) network() *infrav1.NetworkSpec { return &c.AzureCluster.Spec.NetworkSpec }
func (c *Cluster) tags() infrav1.Tags            { return c.AzureCluster.Spec.AdditionalTags }
func (c *Cluster) compute(path string) string    { return c.w.Compute(c.group(), path) }

// machineTags are the additional tags of what belongs to a machine.
func (c *Cluster) machineTags(own infrav1.Tags) infrav1.Tags {
	tags := infrav1.Tags{infrav1.ClusterAzureCloudProviderTagKey(c.name): string(infrav1.ResourceLifecycleOwned)}
	tags.Merge(c.tags())
	tags.Merge(own)
	return tags
}

// create sends what one of the provider's specs asks for, unless the resource exists, and returns its ID.
// The collection is a path below the providers of the spec's resource group.
func (c *Cluster) create(collection string, spec azure.ResourceSpecGetter) string {
	c.t.Helper()
	id := c.w.Group(spec.ResourceGroupName()) + "/providers/Microsoft." + collection + "/" + spec.ResourceName()
	if !c.w.Exists(id) {
		parameters, err := spec.Parameters(c.t.Context(), nil)
		require.NoError(c.t, err)
		world.Put(c.w, id, parameters)
	}
	return id
}

func (c *Cluster) readSKUs() {
	all := world.Get[armcompute.ResourceSKUsResult](c.w, "/subscriptions/"+c.w.Subscription+"/providers/Microsoft.Compute/skus")
	var skus []armcompute.ResourceSKU
	for _, sku := range all.Value {
		if strings.EqualFold(*sku.Locations[0], c.location()) {
			skus = append(skus, *sku)
		}
	}
	c.skus = resourceskus.NewStaticCache(skus, c.location())
	var err error
	c.zones, err = c.skus.GetZones(c.t.Context(), c.location())
	require.NoError(c.t, err)
}

func (c *Cluster) sku(name string, kind resourceskus.ResourceType) *resourceskus.SKU {
	sku, err := c.skus.Get(c.t.Context(), name, kind)
	require.NoError(c.t, err)
	return &sku
}

func (c *Cluster) image(given *infrav1.Image, version string) *infrav1.Image {
	if given != nil {
		return given
	}
	image, err := new(virtualmachineimages.Service).GetDefaultLinuxImage(c.t.Context(), c.location(), version)
	require.NoError(c.t, err)
	return image
}

// providerID has the resource group in lower case, as the cloud provider writes it.
func (c *Cluster) providerID(computePath string) string {
	return azureutil.ProviderIDPrefix + c.w.Compute(strings.ToLower(c.group()), computePath)
}

// bootstrapExtension returns the extension that waits for kubeadm, if it is wanted. Older releases added it by default.
func bootstrapExtension(disabled *bool, vm string) *azure.ExtensionSpec {
	if ptr.Deref(disabled, true) {
		return nil
	}
	return azure.GetBootstrappingVMExtension(azure.LinuxOS, azure.PublicCloudName, vm, string(armcompute.ArchitectureTypesX64))
}
