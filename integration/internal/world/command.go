package world

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"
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
