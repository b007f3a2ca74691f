package model

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	// MaxPools is the most MachinePools and MachineDeployments that a cluster can have together.
	MaxPools = 100
	// MaxCustomData is Azure's limit for a machine's bootstrap data, in bytes before base64.
	MaxCustomData = 65535
)

// CheckRoomForPool returns an *InvalidError if a cluster that has so many pools can have no more.
func CheckRoomForPool(cluster string, pools int) error {
	var p validator
	if pools >= MaxPools {
		p.add(specPath.Child("clusterName"), "the Cluster %s has %d pools and MachineDeployments, and the limit is %d: delete one, or use another cluster", cluster, pools, MaxPools)
	}
	return p.err()
}

// CheckBootstrapSecret returns an *InvalidError if Azure would not take a pool's own custom data.
func CheckBootstrapSecret(secret *corev1.Secret) error {
	var p validator
	if size := len(secret.Data["value"]); size > MaxCustomData {
		p.add(specPath.Child("template", "spec", "bootstrap", "dataSecretName"),
			"the Secret %s holds %d bytes and Azure takes at most %d: shorten or compress its value", secret.Name, size, MaxCustomData)
	}
	return p.err()
}

// CheckMastersName returns an *InvalidError if no Cluster could have an AzureMachine of this name.
func CheckMastersName(name string) error {
	var p validator
	if cluster, ok := strings.CutSuffix(name, MastersSuffix); ok {
		p.name(namePath, cluster, objectName)
	} else {
		p.add(namePath, "an AzureMachine describes all of a cluster's masters: name it <cluster>%s", MastersSuffix)
	}
	return p.err()
}

// CheckUpgrade says why masters cannot go to target, if they cannot. running is the version of their
// last finished upgrade, and newest the highest that one of them has served.
func CheckUpgrade(running, newest, target Version) error {
	switch {
	case target.Compare(newest) < 0:
		return fmt.Errorf("%s would be a downgrade: set %s or later", target, newest)
	case target.Minor > running.Minor+1:
		return fmt.Errorf("%s would skip a minor version after %s: go to v1.%d first", target, running, running.Minor+1)
	}
	return nil
}
