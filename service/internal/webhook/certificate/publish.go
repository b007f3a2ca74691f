package certificate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const configurationName = "azure-operator"

// callers returns the objects that may tell the API server to call the webhooks, by name only.
func (k *Keeper) callers() []client.Object {
	objects := []client.Object{
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}},
		&registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: configurationName}},
	}
	for _, name := range k.config.Definitions {
		objects = append(objects, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return objects
}

// publish edits every caBundle that stands beside a reference to our Service, and nothing else.
func (k *Keeper) publish(ctx context.Context, edit func([]byte) ([]byte, error)) error {
	var errs []error
	for _, obj := range k.callers() {
		if err := k.publishIn(ctx, obj, edit); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("writing the caBundle of %s: %w", obj.GetName(), err))
		}
	}
	return errors.Join(errs...)
}

func (k *Keeper) publishIn(ctx context.Context, obj client.Object, edit func([]byte) ([]byte, error)) error {
	if err := k.config.Live.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		return err
	}
	before, _ := obj.DeepCopyObject().(client.Object)
	changed := false
	for _, bundle := range k.bundlesOf(obj) {
		edited, err := edit(*bundle)
		if err != nil {
			return err
		}
		changed, *bundle = changed || !slices.Equal(edited, *bundle), edited
	}
	if !changed {
		return nil
	}
	return k.config.Live.Patch(ctx, obj, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}))
}

func (k *Keeper) bundlesOf(obj client.Object) (bundles []*[]byte) {
	add := func(namespace, name string, bundle *[]byte) {
		if (client.ObjectKey{Namespace: namespace, Name: name}) == k.config.Service {
			bundles = append(bundles, bundle)
		}
	}
	addAdmission := func(to *registrationv1.WebhookClientConfig) {
		if to.Service != nil {
			add(to.Service.Namespace, to.Service.Name, &to.CABundle)
		}
	}
	switch o := obj.(type) {
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range o.Webhooks {
			addAdmission(&o.Webhooks[i].ClientConfig)
		}
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range o.Webhooks {
			addAdmission(&o.Webhooks[i].ClientConfig)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if c := o.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil && c.Webhook.ClientConfig.Service != nil {
			to := c.Webhook.ClientConfig
			add(to.Service.Namespace, to.Service.Name, &to.CABundle)
		}
	}
	return bundles
}
