package command

import (
	"fmt"
	"io"

	"github.com/giantswarm/microerror"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/flag"
	"github.com/azure-operator/azure-operator/pkg/apis"
)

// target picks a management cluster, and a namespace in it, as kubectl does.
type target struct{ kubeconfig, context, namespace string }

func (t *target) addFlags(set *pflag.FlagSet) {
	set.StringVar(&t.kubeconfig, "kubeconfig", "", "Kubeconfig `file` of the management cluster")
	set.StringVar(&t.context, "context", "", "Context of the kubeconfig, in place of its current one")
	set.StringVarP(&t.namespace, "namespace", "n", "", "Namespace, in place of the context's")
}

// resolveQuietly is resolve for a command that logs only the errors of the libraries that it uses.
func (t *target) resolveQuietly(log io.Writer) (config *rest.Config, namespace string, err error) {
	if _, err := startLogging(log, flag.Log{Level: "error"}); err != nil {
		return nil, "", err
	}
	return t.resolve()
}

func (t *target) resolve() (config *rest.Config, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = t.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{
		CurrentContext: t.context,
		Context:        clientcmdapi.Context{Namespace: t.namespace},
	})
	config, err = loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", microerror.Mask(fmt.Errorf("no management cluster is configured in %v: set KUBECONFIG, or source a sandbox's env file",
			rules.GetLoadingPrecedence()))
	}
	if err == nil {
		namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, "", microerror.Mask(fmt.Errorf("reading the kubeconfig: %w", err))
	}
	return config, namespace, nil
}

// connect returns a client of the management cluster that reads from no cache, and the namespace.
func (t *target) connect(log io.Writer) (c client.Client, namespace string, err error) {
	config, namespace, err := t.resolveQuietly(log)
	if err != nil {
		return nil, "", err
	}
	config.QPS, config.Timeout = -1, statusTimeout
	c, err = client.New(config, client.Options{Scheme: apis.NewScheme()})
	return c, namespace, microerror.Mask(err)
}
