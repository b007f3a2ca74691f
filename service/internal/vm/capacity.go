package vm

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"

	"github.com/azure-operator/azure-operator/service/internal/azure"
)

var architectures = map[armcompute.Architecture]infrav1.Architecture{
	armcompute.ArchitectureX64:   infrav1.ArchitectureAmd64,
	armcompute.ArchitectureArm64: infrav1.ArchitectureArm64,
}

// TemplateStatus returns the status of an AzureMachineTemplate of that size, from which the
// cluster autoscaler predicts a node of an empty group. What Azure does not say is left out.
// So are GPUs: their resource name depends on the device plugin, which is the user's.
func TemplateStatus(size azure.Size) infrav1.AzureMachineTemplateStatus {
	var status infrav1.AzureMachineTemplateStatus
	if size.UsableCores > 0 && size.MemoryMiB > 0 {
		status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewQuantity(int64(size.UsableCores), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(size.MemoryMiB<<20, resource.BinarySI),
		}
	}
	// An empty architecture would replace the autoscaler's default for the label kubernetes.io/arch.
	if architecture, known := architectures[size.Architecture]; known {
		status.NodeInfo = &infrav1.NodeInfo{Architecture: architecture, OperatingSystem: infrav1.OperatingSystemLinux}
	}
	return status
}
