package model

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var (
	// machineTemplateFields are those that workers honour. A KubeadmControlPlane refuses some more.
	machineTemplateFields = append(under("template.spec.", slices.Concat(azureMachineFields, []string{
		"spotVMOptions", "subnetName", "networkInterfaces", "failureDomain",
	})), "template.metadata")
	templateSpecPath = specPath.Child("template", "spec")
)

// CheckMachineTemplate returns an *InvalidError for what keeps any machine from being made from the template.
func CheckMachineTemplate(obj *infrav1.AzureMachineTemplate) error {
	var p validator
	p.workerTemplate(obj, nil)
	return p.err()
}

// workerTemplate returns the part of a group that an AzureMachineTemplate describes, and the subnet that it names.
func (p *validator) workerTemplate(obj *infrav1.AzureMachineTemplate, inherited Tags) (m NodeGroup, subnet string) {
	refuseUnsupported(p, KindMachineTemplate, &obj.Spec)
	p.metadata(specPath.Child("template", "metadata"), clusterv1.ObjectMeta(obj.Spec.Template.ObjectMeta))
	spec, path := templateSpec(obj), templateSpecPath
	t := asPoolTemplate(spec)
	p.networkInterface(path.Child("networkInterfaces"), &t)
	m.Machine = p.machine(path, t)
	m.Identities = p.identities(path, spec.Identity, spec.UserAssignedIdentities)
	m.Spot = p.spot(path.Child("spotVMOptions"), spec.SpotVMOptions)
	m.Tags = p.tags(path.Child("additionalTags"), inherited, spec.AdditionalTags)
	if zone := ptr.Deref(spec.FailureDomain, ""); zone != "" {
		m.Zones = p.zones(path.Child("failureDomain"), []string{zone})
	}
	return m, t.SubnetName
}

// templateSpec returns a copy of the template's spec with the defaults of upstream's webhook.
func templateSpec(obj *infrav1.AzureMachineTemplate) infrav1.AzureMachineSpec {
	spec := *obj.Spec.Template.Spec.DeepCopy()
	for i := range spec.DataDisks {
		spec.DataDisks[i].CachingType = cmp.Or(spec.DataDisks[i].CachingType, "ReadWrite")
	}
	return spec
}

// asPoolTemplate returns the fields that an AzureMachine shares with an AzureMachinePool's template. They have the same names in both.
func asPoolTemplate(spec infrav1.AzureMachineSpec) (t expv1.AzureMachinePoolMachineTemplate) {
	to, from := reflect.ValueOf(&t).Elem(), reflect.ValueOf(spec)
	for field, value := range to.Fields() {
		if shared := from.FieldByName(field.Name); shared.IsValid() && shared.Type() == field.Type {
			value.Set(shared)
		}
	}
	return t
}
