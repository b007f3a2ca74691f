package plan

import (
	"sigs.k8s.io/cluster-api/util/certs"
	"sigs.k8s.io/cluster-api/util/secret"
)

// oncePerPurpose gives all clusters of a plan the same keys, which never leave memory. An RSA key would be
// a fifth of a cluster's cost, and a smaller one would hide bootstrap data that is too long for Azure.
func oncePerPurpose(generate func(secret.Purpose) (certs.KeyPair, error)) func(secret.Purpose) (certs.KeyPair, error) {
	made := map[secret.Purpose]certs.KeyPair{}
	return func(purpose secret.Purpose) (certs.KeyPair, error) {
		if pair, ok := made[purpose]; ok {
			return pair, nil
		}
		pair, err := generate(purpose)
		if err == nil {
			made[purpose] = pair
		}
		return pair, err
	}
}
