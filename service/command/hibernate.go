package command

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

func newStop() *cobra.Command {
	c := &change{}
	return c.command(&cobra.Command{
		Use:   "stop CLUSTER",
		Short: "Hibernate a cluster: back it up, remove its workers and deallocate its masters",
		Long: `Take a backup, delete the workers whatever their disruption budgets, and deallocate the masters.
It sets the Cluster's annotation ` + model.HibernateAnnotation + ` to true.`,
		Example: "  azure-operator stop demo -n shop",
	}, func(ctx context.Context) error {
		if err := c.annotate(ctx, c.cluster, func() { model.Annotate(c.cluster, model.HibernateAnnotation, "true") }); err != nil {
			return err
		}
		return c.finish(ctx, c.awaitCluster, c.cluster.Name+" is being stopped", c.cluster.Name+" is hibernated")
	})
}

func newStart() *cobra.Command {
	c := &change{}
	return c.command(&cobra.Command{
		Use:   "start CLUSTER",
		Short: "Start a hibernated cluster",
		Long: `Start the masters, and bring back the workers. It removes the Cluster's annotation ` + model.HibernateAnnotation + `.
During a hibernation window it also sets ` + model.RunUntilAnnotation + ` to that window's end.`,
		Example: "  azure-operator start demo -n shop",
	}, func(ctx context.Context) error {
		hibernation, _ := model.HibernationOf(c.cluster) // The Cluster reports a mistake.
		err := c.annotate(ctx, c.cluster, func() {
			model.Annotate(c.cluster, model.HibernateAnnotation, "")
			if closes := hibernation.WindowCloses(time.Now()); closes.After(hibernation.RunUntil) {
				model.Annotate(c.cluster, model.RunUntilAnnotation, closes.UTC().Format(time.RFC3339))
			}
		})
		if err != nil {
			return err
		}
		return c.finish(ctx, c.awaitCluster, c.cluster.Name+" is being started", c.cluster.Name+" is running")
	})
}
