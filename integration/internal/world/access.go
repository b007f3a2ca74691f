package world

import (
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
)

// ListNodesWith lists a cluster's nodes with the credentials of a kubeconfig. It trusts the cluster's present CA, so that an error is the API's.
func (w *World) ListNodesWith(cluster string, kubeconfig []byte) error {
	w.T.Helper()
	given, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(w.T, err)
	config := w.WorkloadConfig(cluster)
	config.CertData, config.KeyData = given.CertData, given.KeyData
	clientset, err := kubernetes.NewForConfig(config)
	require.NoError(w.T, err)
	_, err = clientset.CoreV1().Nodes().List(w.T.Context(), metav1.ListOptions{})
	return err
}

// Backups returns the world's EtcdBackups, by name.
func (w *World) Backups() []v1alpha1.EtcdBackup {
	w.T.Helper()
	var backups v1alpha1.EtcdBackupList
	require.NoError(w.T, w.Kube.List(w.T.Context(), &backups))
	return backups.Items
}
