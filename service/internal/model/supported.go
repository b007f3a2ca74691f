package model

import (
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

//go:generate go test -run TestTheManualListsEveryUnsupportedField -update

// SupportedFields lists, by kind, the paths under spec that the operator
// implements, with everything below them. Any other field that is set is
// refused, so a field that upstream adds is never ignored.
var SupportedFields = map[string][]string{
	KindCluster:               clusterFields,
	KindClusterClass:          clusterClassFields,
	KindAzureCluster:          azureClusterFields,
	KindAzureMachine:          azureMachineFields,
	KindMachinePool:           machinePoolFields,
	KindAzureMachinePool:      azureMachinePoolFields,
	KindAzureClusterIdentity:  azureClusterIdentityFields,
	KindControlPlane:          controlPlaneFields,
	KindMachineTemplate:       machineTemplateFields,
	KindKubeadmConfig:         kubeadmFields,
	KindHealthCheck:           healthCheckFields,
	KindMachineDeployment:     machineDeploymentFields,
	KindKubeadmConfigTemplate: append(under("template.spec.", kubeadmFields), "template.metadata"),
}

func under(prefix string, fields []string) (paths []string) {
	for _, f := range fields {
		paths = append(paths, prefix+f)
	}
	return paths
}

// meaningfulWhenEmpty are the fields for which upstream takes {} to ask for something.
var meaningfulWhenEmpty = []string{"spotVMOptions", "template.spec.spotVMOptions"}

// keyedByUser matches the maps in which a key means something even if its value is empty.
var keyedByUser = regexp.MustCompile(`(?i)(labels|annotations|tags)$`)

// refuseUnsupported reports each field of spec that is set and not supported.
func refuseUnsupported[S any](p *validator, kind string, spec *S) {
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if err != nil {
		p.add(specPath, "%v", err)
		return
	}
	p.walk(kind, specPath, "", tree)
}

// walk visits a JSON value. pattern is its path with the indices left out.
func (p *validator) walk(kind string, path *field.Path, pattern string, value any) {
	if value == nil || slices.Contains(SupportedFields[kind], pattern) {
		return
	}
	switch v := value.(type) {
	case map[string]any:
		if slices.Contains(meaningfulWhenEmpty, pattern) || (len(v) > 0 && keyedByUser.MatchString(pattern)) {
			p.add(path, "%s", unsupported(kind, pattern))
			return
		}
		if pattern != "" {
			pattern += "."
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			p.walk(kind, path.Child(key), pattern+key, v[key])
		}
	case []any:
		for i, item := range v {
			p.walk(kind, path.Index(i), pattern+"[]", item)
		}
	default:
		if !reflect.ValueOf(v).IsZero() {
			p.add(path, "%s", unsupported(kind, pattern))
		}
	}
}
