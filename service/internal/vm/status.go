package vm

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"
)

// ReadStatuses returns the power state in an instance view, and the code of a failed provisioning.
func ReadStatuses(statuses []*armcompute.InstanceViewStatus) (power, failure string) {
	for _, status := range statuses {
		code := ptr.Deref(status.Code, "")
		if rest, ok := strings.CutPrefix(code, "PowerState/"); ok {
			power = rest
		} else if rest, ok := strings.CutPrefix(code, "ProvisioningState/failed/"); ok {
			failure = rest
		}
	}
	return power, failure
}
