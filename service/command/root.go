// Package command is the command line of azure-operator.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean end; a second one does not wait for it.
	context.AfterFunc(ctx, stop)

	if proxy := os.Getenv(proxyVariable); proxy != "" {
		if err := confine(proxy); err != nil {
			fmt.Fprintln(os.Stderr, "azure-operator:", err)
			return 1
		}
	}
	cmd, err := newRoot().ExecuteContextC(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		if wantsJSON(cmd, os.Args[1:]) {
			err = errors.Join(err, writeFailure(os.Stdout, cmd, err))
		}
		fmt.Fprintln(os.Stderr, "azure-operator:", err)
		return 1
	}
	return 0
}

// exitCode is the error of a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "azure-operator",
		Short:         "Turns Cluster API manifests into Kubernetes clusters on Azure",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("azure-operator {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newDaemon(), newSandbox(), newStatus(), newWait(), newPlan(), newConfirm(), newVersion(),
		newKubeconfig(), newBackup(), newRestore(), newStop(), newStart(), newRotate())
	return root
}

// unlessSignalled drops the error of work that was cut short because the user asked it to end.
func unlessSignalled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
