package webhook

import (
	"context"
	"strings"

	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
)

func (r *review) azureMachine(ctx context.Context, stored, obj *infrav1.AzureMachine) {
	r.add(model.CheckMastersName(obj.Name))
	wanted, err := model.NewMasters(model.Cluster{}, obj)
	r.add(err)
	if err == nil {
		r.mastersVersion(stored, wanted.Version, annotation(model.VersionAnnotation))
		r.restoreSource(ctx, obj, wanted.RestoreFrom)
	}
}

// restoreSource refuses a backup of another cluster, and a mistyped one of the operator's. Any other name may be a snapshot's.
func (r *review) restoreSource(ctx context.Context, masters *infrav1.AzureMachine, name string) {
	cluster, path := strings.TrimSuffix(masters.Name, model.MastersSuffix), annotation(model.RestoreAnnotation)
	switch named := sibling[v1alpha1.EtcdBackup](ctx, r, masters.Namespace, strings.ToLower(name)); {
	case named.Name != "" && named.Spec.ClusterName != cluster:
		r.refuse(path, "the EtcdBackup %s is of the cluster %s: name one of %s, such as %s", name, named.Spec.ClusterName, cluster, r.exampleBackup(ctx, masters.Namespace, cluster))
	case named.Name == "" && model.IsBackupName(cluster, name):
		r.refuse(path, "there is no EtcdBackup %s: name one that `kubectl get etcdbackups` lists, such as %s", name, r.exampleBackup(ctx, masters.Namespace, cluster))
	}
}

// exampleBackup names the cluster's newest backup that can be restored, if it has any.
func (r *review) exampleBackup(ctx context.Context, namespace, cluster string) string {
	var list v1alpha1.EtcdBackupList
	r.read(r.reader.List(ctx, &list, client.InNamespace(namespace)))
	if newest := model.NewestBackups(list.Items)[client.ObjectKey{Namespace: namespace, Name: cluster}]; newest != nil {
		return newest.Name
	}
	return cluster + "-before-upgrade"
}

// mastersVersion refuses a version that the running masters cannot go to.
func (r *review) mastersVersion(masters *infrav1.AzureMachine, version model.Version, versionPath string) {
	running, err := model.ParseVersion(masters.Annotations[model.RunningVersionAnnotation])
	if err != nil {
		return
	}
	// The next minor version may be asked for while an upgrade is under way, and waits for its end.
	if asked, _ := model.ParseVersion(masters.Annotations[model.VersionAnnotation]); asked.Minor > running.Minor && version.Minor > running.Minor+1 {
		running = model.Version{Minor: running.Minor + 1}
	}
	if err := model.CheckUpgrade(running, running, version); err != nil {
		r.refuse(versionPath, "%v", err)
	}
}

func annotation(key string) string { return "metadata.annotations[" + key + "]" }
