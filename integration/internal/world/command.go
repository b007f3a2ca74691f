package world

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim"
)

// Run runs a command of the built binary against the world's namespace, and returns its output.
func (w *World) Run(args ...string) string {
	w.T.Helper()
	out, err := w.Try(args...)
	require.NoError(w.T, err, out)
	return out
}

// Try is Run for a command that may fail.
func (w *World) Try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(w.T.Context(), 4*patience)
	defer cancel()
	binary := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "azure-operator")
	out, err := exec.CommandContext(ctx, binary, append(args, "--kubeconfig", box.Kubeconfig(), "-n", w.Namespace)...).CombinedOutput()
	return string(out), err
}

// Environment returns the variables with which kubectl and `azure-operator plan` work in the world, as its operator.
func (w *World) Environment() []string { return w.EnvironmentOf(box.Kubeconfig(), w.Sim.Operator()) }

// EnvironmentOf is Environment for someone else.
func (w *World) EnvironmentOf(kubeconfig string, who azuresim.Principal) []string {
	flags := w.Flags
	azure := &flags.Service.Azure
	azure.ClientID, azure.ClientSecret, azure.CAFile = who.ClientID, who.ClientSecret, filepath.Join(w.T.TempDir(), "ca.crt")
	require.NoError(w.T, os.WriteFile(azure.CAFile, w.Sim.CACert(), 0o600))
	environment := []string{"KUBECONFIG=" + kubeconfig}
	for _, setting := range flags.Settings() {
		environment = append(environment, setting.Variable+"="+setting.Value)
	}
	return environment
}
