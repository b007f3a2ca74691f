package sandbox

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/azure-operator/azure-operator/helm"
	"github.com/azure-operator/azure-operator/pkg/apis/crd"
)

// ServeWebhooks serves the operator's webhooks until the sandbox is closed, and returns
// once the API server uses them, by the chart's rules. Call it once, and not on a Bare sandbox.
func (s *Sandbox) ServeWebhooks(ctx context.Context, handler http.Handler) error {
	// The API server's own certificate is for loopback too.
	pair, err := tls.LoadX509KeyPair(filepath.Join(s.cluster.dir, servingCertFile), filepath.Join(s.cluster.dir, servingKeyFile))
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", net.JoinHostPort(loopback, "0"), &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return err
	}
	var validating, mutating atomic.Bool
	s.webhooks = &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			validating.CompareAndSwap(false, r.URL.Path == "/validate")
			mutating.CompareAndSwap(false, r.URL.Path == "/drop-stale-owners")
			handler.ServeHTTP(w, r)
		}),
	}
	go func() { _ = s.webhooks.Serve(listener) }() // It ends when it is closed.

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	config, url := s.REST(), "https://"+listener.Addr().String()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	if err := enableConversion(ctx, config, url+"/convert"); err != nil {
		return fmt.Errorf("installing the conversion webhook: %w", err)
	}
	if err := enableAdmission(ctx, config, url, func() bool { return validating.Load() && mutating.Load() }); err != nil {
		return fmt.Errorf("installing the admission webhooks: %w", err)
	}
	return nil
}

func enableConversion(ctx context.Context, config *rest.Config, url string) error {
	clients, err := apiextensions.NewForConfig(config)
	if err != nil {
		return err
	}
	installed, definitions := clients.ApiextensionsV1().CustomResourceDefinitions(), crd.All()
	for i, definition := range definitions {
		if !crd.NeedsConversion(definition) {
			continue
		}
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			live, err := installed.Get(ctx, definition.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			crd.EnableConversion(live, apiextensionsv1.WebhookClientConfig{URL: &url, CABundle: config.CAData})
			definitions[i], err = installed.Update(ctx, live, metav1.UpdateOptions{})
			return err
		})
		if err != nil {
			return err
		}
	}
	return await(ctx, func() bool { return discoverable(clients.Discovery(), definitions) })
}

func enableAdmission(ctx context.Context, config *rest.Config, url string, called func() bool) error {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	configuration := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "azure-operator"}}
	if err := yaml.UnmarshalStrict(helm.Admission, &configuration.Webhooks); err != nil {
		return err
	}
	for i := range configuration.Webhooks {
		configuration.Webhooks[i].ClientConfig = registrationv1.WebhookClientConfig{URL: new(url + "/validate"), CABundle: config.CAData}
	}
	if _, err := clients.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, configuration, metav1.CreateOptions{}); err != nil {
		return err
	}
	mutation := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configuration.Name}}
	if err := yaml.UnmarshalStrict(helm.Mutation, &mutation.Webhooks); err != nil {
		return err
	}
	for i, hook := range mutation.Webhooks {
		mutation.Webhooks[i].ClientConfig = registrationv1.WebhookClientConfig{URL: new(url + *hook.ClientConfig.Service.Path), CABundle: config.CAData}
	}
	if _, err := clients.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, mutation, metav1.CreateOptions{}); err != nil {
		return err
	}
	// Nothing but a call shows that the API server has read a configuration.
	const probe = `{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "spec": {"paused": true}, "metadata": {"generateName": "probe",
		"ownerReferences": [{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "name": "probe", "uid": "probe"}]}}`
	return await(ctx, func() bool {
		clients.RESTClient().Post().AbsPath("/apis/cluster.x-k8s.io/v1beta2/namespaces/default/clusters").
			Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", "application/json").Body(strings.NewReader(probe)).Do(ctx)
		return called()
	})
}
