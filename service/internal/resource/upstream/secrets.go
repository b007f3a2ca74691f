package upstream

import (
	"context"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"
	corev1 "k8s.io/api/core/v1"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/authority"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
)

// takeOverSecrets makes those that upstream generated the operator's, and deletes upstream's copy of the credentials.
func takeOverSecrets(ctx context.Context, deps *scope.Deps, p *scope.Infrastructure) error {
	cluster, secrets := p.Placement.Cluster, deps.Secrets(p)
	var generated corev1.SecretList
	err := deps.Live.List(ctx, &generated, client.InNamespace(p.Object.GetNamespace()), client.MatchingLabels{cluster: string(infrav1.ResourceLifecycleOwned)})
	errs := []error{microerror.Mask(err)}
	for _, s := range generated.Items {
		if s.Name == cluster+"-aso-secret" {
			errs = append(errs, deps.Delete(ctx, &s))
		} else if strings.HasSuffix(s.Name, model.CloudSecret("")) {
			errs = append(errs, secrets.TakeOver(ctx, &s, func() { model.Annotate(&s, model.MadeForAnnotation, model.KindAzureCluster+"/"+p.Object.GetName()) }))
		}
	}
	for _, purpose := range append(slices.Clone(authority.Purposes), secret.Kubeconfig) {
		s, err := secrets.Get(ctx, secret.Name(cluster, purpose))
		// One of another type is the user's, by upstream's rule too.
		if s != nil && s.Type == clusterv1.ClusterSecretType {
			err = secrets.TakeOver(ctx, s, nil)
		}
		errs = append(errs, err)
	}
	return chain.Join(errs...)
}
