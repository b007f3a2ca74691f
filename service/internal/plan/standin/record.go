package standin

import (
	"context"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	azurev1 "github.com/azure-operator/azure-operator/pkg/apis/azure/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/pkg/chain"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/scope"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// HasRecord reports whether the operator has stored one for a live object.
func HasRecord(obj client.Object) bool { return obj.GetAnnotations()[state.Annotation] != "" }

// ofRecord stands in for a record, with what its object's annotations and status repeat of it.
func (c *Client) ofRecord(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	for _, obj := range []client.Object{
		&infrav1.AzureCluster{}, &infrav1.AzureMachine{}, &expv1.AzureMachinePool{}, &clusterv1.MachineDeployment{}, &v1alpha1.EtcdBackup{},
		&azurev1.ResourceGroup{}, &azurev1.MySQLServer{}, &azurev1.MySQLDatabase{}, &azurev1.MySQLFirewallRule{},
	} {
		name, ofKind := strings.CutSuffix(key.Name, state.SecretName(obj))
		if !ofKind {
			continue
		}
		if found, err := c.find(ctx, key.Namespace, name, obj); !found || !HasRecord(obj) {
			return nil, err
		}
		document, err := state.Document[state.Record]{}.Edit(func(r *state.Record) { *r = recordOf(c.settings, obj) })
		return newSecret(key, map[string][]byte{state.Key: document.Bytes()}), err
	}
	return nil, nil
}

// recordOf adds to the mirrored parts those that follow from an object's being Ready, and that no reconcile would find again.
func recordOf(settings model.Settings, obj client.Object) state.Record {
	r := state.Mirrored(obj)
	if r.Placement == nil || !meta.IsStatusConditionTrue(scope.ConditionsOf(obj).GetConditions(), chain.ConditionReady) {
		return r
	}
	switch o := obj.(type) {
	case *infrav1.AzureMachine:
		if spec, _ := model.NewMasters(model.Cluster{}, o); spec.RestoreFrom != "" { // Being Ready, it is valid.
			r.Masters.Restore = &state.RestoreRequest{Snapshot: spec.RestoreFrom, Request: spec.RestoreRequest}
		}
	case *v1alpha1.EtcdBackup:
		r.Backup.Taken = true
	case *azurev1.MySQLServer:
		r.ServerCreated = true
	case *azurev1.MySQLDatabase:
		r.Database = r.Placement.Server().Child("databases", o.Name)
		r.OwnedIDs = []model.ID{r.Database}
	case *azurev1.MySQLFirewallRule:
		for _, rule := range rulesOf(settings, r.Placement.Server(), o) {
			r.OwnedIDs = append(r.OwnedIDs, rule.ID)
		}
	}
	return r
}

func rulesOf(settings model.Settings, server model.ID, obj *azurev1.MySQLFirewallRule) []model.FirewallRule {
	if obj.Spec.ClusterName == "" {
		_, rules, _ := model.NewFirewall(settings, obj) // Being Ready, it is valid.
		return rules
	}
	var addresses []netip.Addr
	for text := range strings.SplitSeq(obj.Status.Range, ",") {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return model.ClusterFirewallRules(server, obj.Name, model.ObjectName(obj.Spec.ClusterName), addresses)
}
