package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

// Placement says where an object's things are in Azure. It is written on the
// object before the first of them is made, so that deletion needs nothing else.
type Placement struct {
	// Object is the namespace/name of the object that this was written on. It
	// tells an original from a manifest that was copied under another name.
	Object string `json:"object"`
	// Cluster and Infrastructure name the Cluster and its AzureCluster.
	Cluster        string `json:"cluster"`
	Infrastructure string `json:"infrastructure"`

	SubscriptionID string `json:"subscriptionID"`
	ResourceGroup  string `json:"resourceGroup"`
	Location       string `json:"location"`
	VNet           ID     `json:"vnet"`
	// EdgeZone names the extended location of the cluster's network and machines, if they have one.
	EdgeZone string `json:"edgeZone,omitempty"`

	// Elsewhere lists what the manifest names outside the group, and the operator may have made.
	Elsewhere []ID `json:"elsewhere,omitempty"`

	// Identity is who works there. Unlike the rest, it may change.
	Identity IdentityRef `json:"identity,omitzero"`

	// Fixed holds further settings that cannot change, by the path of their field, or by a description if they have none.
	Fixed map[string]string `json:"fixed,omitempty"`
}

// Group returns the ID of the cluster's resource group.
func (p Placement) Group() ID { return Subscription(p.SubscriptionID).Group(p.ResourceGroup) }

// ID returns the ID of a resource in the cluster's group.
func (p Placement) ID(t Type, name string) ID { return p.Group().Resource(t, name) }

// on returns the cluster's placement as one of its other objects records it.
func (p Placement) on(obj metav1.Object, fixed map[string]string) Placement {
	p.Object, p.Elsewhere, p.Fixed = objectKey(obj), nil, fixed
	return p
}

func (p Placement) settings() map[string]string {
	settings := map[string]string{
		"the Cluster":                         p.Cluster,
		"the AzureCluster":                    p.Infrastructure,
		"spec.subscriptionID":                 p.SubscriptionID,
		"spec.resourceGroup":                  p.ResourceGroup,
		"spec.location":                       p.Location,
		"spec.extendedLocation.name":          p.EdgeZone,
		"spec.networkSpec.vnet.name":          p.VNet.Name(),
		"spec.networkSpec.vnet.resourceGroup": p.VNet.GroupID().Name(),
	}
	maps.Copy(settings, p.Fixed)
	return settings
}

// CheckChange returns an *InvalidError that names each setting in which wanted differs.
func (p Placement) CheckChange(wanted Placement) error {
	var found validator
	was, is := p.settings(), wanted.settings()
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if value, set := is[name]; set && !strings.EqualFold(was[name], value) {
			found.found = append(found.found, fixedProblem(name, was[name], value))
		}
	}
	return found.err()
}

// ofCluster begins the key of a fixed setting that is a field of the Cluster.
const ofCluster = "the Cluster's "

// fixedProblem refuses the change of a setting. Keys are stored, so those that are no field's path stay as they are.
func fixedProblem(key, was, is string) Problem {
	detail := fmt.Sprintf("cannot change from %q to %q once anything has been made in Azure: change it back", was, is)
	sentence := key + " " + detail
	if path := strings.TrimPrefix(key, ofCluster); strings.HasPrefix(path, "spec.") || strings.HasPrefix(path, "metadata.") {
		return Problem{Field: path, Detail: detail, sentence: sentence}
	}
	path := specPath
	if _, ofSubnets := (Network{}).fixedLinks()[key]; ofSubnets {
		path = networkPath.Child("subnets")
	}
	return Problem{Field: path.String(), Detail: sentence, sentence: sentence}
}

// PlacementOf returns the placement recorded on an object, or nil if there is none.
func PlacementOf(obj metav1.Object) (*Placement, error) {
	text, ok := obj.GetAnnotations()[PlacementAnnotation]
	if !ok {
		return nil, nil
	}
	entry, _ := placements.Get(text)
	p, known := entry.(Placement)
	if !known {
		if err := ReadAnnotation(obj, PlacementAnnotation, &p); err != nil {
			return nil, err
		}
		placements.Add(text, p)
	}
	if p.Object != objectKey(obj) {
		return nil, nil
	}
	p.Elsewhere, p.Fixed = slices.Clone(p.Elsewhere), maps.Clone(p.Fixed)
	return &p, nil
}

// placements holds those that were last decoded, by their text. Each reconcile of a cluster's objects reads several.
var placements = lru.New(1024)

// ReadAnnotation decodes an annotation that WriteAnnotation wrote, if it is there.
func ReadAnnotation[V any](obj metav1.Object, key string, into *V) error {
	text, ok := obj.GetAnnotations()[key]
	if !ok {
		return nil
	}
	var p validator
	if err := json.Unmarshal([]byte(text), into); err != nil {
		p.add(annotationPath.Key(key), "the operator's record is damaged (%v): restore it from a backup", err)
	}
	return p.err()
}

// WriteAnnotation sets an annotation to the JSON of a plain value.
func WriteAnnotation[V any](obj metav1.Object, key string, value V) {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("annotation %s is not a plain value: %v", key, err))
	}
	Annotate(obj, key, string(text))
}

// Annotate sets an annotation, or removes it if value is empty.
func Annotate(obj metav1.Object, key, value string) {
	annotations := obj.GetAnnotations()
	switch {
	case value == "":
		delete(annotations, key)
	case annotations == nil:
		obj.SetAnnotations(map[string]string{key: value})
	default:
		annotations[key] = value
	}
}

func objectKey(obj metav1.Object) string { return obj.GetNamespace() + "/" + obj.GetName() }
