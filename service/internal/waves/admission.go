package waves

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// admissionsIn returns the clusters that a policy has admitted, in whichever wave.
func admissionsIn(waves []v1alpha1.WaveStatus) map[client.ObjectKey]v1alpha1.AdmittedCluster {
	all := map[client.ObjectKey]v1alpha1.AdmittedCluster{}
	for _, wave := range waves {
		for _, a := range wave.Admitted {
			all[client.ObjectKey{Namespace: a.Namespace, Name: a.Name}] = a
		}
	}
	return all
}

// Changed returns the clusters whose admission has begun, ended or been extended between two statuses.
func Changed(before, after []v1alpha1.WaveStatus) (keys []client.ObjectKey) {
	ended := admissionsIn(before)
	for key, admission := range admissionsIn(after) {
		if ended[key] != admission {
			keys = append(keys, key)
		}
		delete(ended, key)
	}
	for key := range ended {
		keys = append(keys, key)
	}
	return keys
}

// covers reports whether an admitted cluster may make the changes. It may make any but a further upgrade, since any may be its fix.
func covers(admitted v1alpha1.AdmittedCluster, changes []state.Change) bool {
	return extend(admitted, changes, state.Change.Waits) == admitted
}

// extend returns the admission with the versions that the selected changes ask for.
func extend(admitted v1alpha1.AdmittedCluster, changes []state.Change, selected func(state.Change) bool) v1alpha1.AdmittedCluster {
	for _, c := range changes {
		switch {
		case c.Setting != model.VersionSetting || !selected(c):
		case c.Masters:
			admitted.Version = newest(admitted.Version, c.To)
		default:
			admitted.WorkersVersion = newest(admitted.WorkersVersion, c.To)
		}
	}
	return admitted
}
