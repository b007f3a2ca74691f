package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/giantswarm/microerror"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/service/internal/authority"
)

const (
	shortestTTL, longestTTL = time.Minute, 30 * 24 * time.Hour
	// adminGroup is bound to the role cluster-admin by kubeadm. Unlike superGroup, it loses its rights with that binding.
	adminGroup, superGroup = "kubeadm:cluster-admins", "system:masters"
)

type kubeconfigCommand struct {
	target    target
	user, ttl string
	groups    []string
}

func newKubeconfig() *cobra.Command {
	c := &kubeconfigCommand{}
	cmd := &cobra.Command{
		Use:   "kubeconfig CLUSTER",
		Short: "Print a kubeconfig of a cluster that expires",
		Long: `Print a kubeconfig with a new client certificate, which is signed with the Secret CLUSTER-ca. It changes nothing.
Without --user and --group it has your name in the management cluster, and the group ` + adminGroup + `.
Otherwise it has only the rights that the cluster's role bindings give to that user and those groups.`,
		Example: "  azure-operator kubeconfig demo > demo.kubeconfig\n  azure-operator kubeconfig demo --user alice --group developers --ttl 30m",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run,
	}
	c.target.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&c.user, "user", "", "The user's name in the cluster, in place of yours in the management cluster")
	cmd.Flags().StringArrayVar(&c.groups, "group", nil, "A `group` of the user's; repeat it for more")
	cmd.Flags().StringVar(&c.ttl, "ttl", "8h", "The `duration` after which it expires, from 1m to 720h")
	return cmd
}

func (c *kubeconfigCommand) run(cmd *cobra.Command, args []string) error {
	ttl, err := parseDuration(c.ttl)
	if err != nil || ttl < shortestTTL || ttl > longestTTL {
		return fmt.Errorf("--ttl: %q is not a duration from 1m to 720h: write one such as 30m, 8h or 72h", c.ttl)
	}
	user, err := c.named()
	if err != nil {
		return err
	}
	live, cluster, err := c.target.findCluster(cmd, args[0])
	if err != nil {
		return err
	}
	access, err := accessTo(cmd.Context(), live, cluster)
	if err != nil {
		return err
	}
	if user.Name == "" {
		if user.Name, err = ownName(cmd.Context(), live); err != nil {
			return err
		}
	}
	user.Alias = cluster.Name + "-" + user.Name
	text, err := access.Kubeconfig(user, time.Now().Add(ttl))
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return microerror.Mask(err)
}

// named returns the user as far as the flags say.
func (c *kubeconfigCommand) named() (authority.User, error) {
	user := authority.User{Name: strings.TrimSpace(c.user)}
	for _, group := range c.groups {
		switch group = strings.TrimSpace(group); {
		case strings.EqualFold(group, superGroup):
			return user, fmt.Errorf("--group: no role binding can limit %s: give %s for an administrator", superGroup, adminGroup)
		case group == "":
			return user, errors.New("--group is empty: name one, such as developers")
		}
		user.Groups = append(user.Groups, group)
	}
	if user.Name == "" && len(user.Groups) == 0 {
		user.Groups = []string{adminGroup}
	}
	return user, nil
}

func accessTo(ctx context.Context, live client.Client, cluster *clusterv1.Cluster) (authority.Access, error) {
	var ca corev1.Secret
	name, host := secret.Name(cluster.Name, secret.ClusterCA), cluster.Spec.ControlPlaneEndpoint.Host
	switch err := live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &ca); {
	case apierrors.IsNotFound(err) || (err == nil && host == ""):
		return authority.Access{}, fmt.Errorf("%s has no endpoint or no Secret %s yet: `azure-operator status %[1]s` says what it waits for", cluster.Name, name)
	case err != nil:
		return authority.Access{}, microerror.Mask(err)
	}
	if err := authority.Check(secret.ClusterCA, authority.Signer(&ca), time.Now()); err != nil {
		return authority.Access{}, fmt.Errorf("the Secret %s is unusable: %w", name, err)
	}
	return authority.Access{Cluster: cluster.Name, Server: authority.Server(host), CA: authority.Bundle(&ca)}, nil
}

// ownName returns who the caller is in the management cluster. A name of Kubernetes' own would be another's in the workload cluster.
func ownName(ctx context.Context, live client.Client) (string, error) {
	var review authenticationv1.SelfSubjectReview
	if err := live.Create(ctx, &review); err != nil {
		return "", microerror.Mask(fmt.Errorf("give --user, since the management cluster does not say who you are: %w", err))
	}
	name := review.Status.UserInfo.Username
	if strings.HasPrefix(name, "system:") {
		return "management:" + name, nil
	}
	return name, nil
}
