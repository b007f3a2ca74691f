package faults_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azure-operator/azure-operator/integration/internal/world"
)

// randomValues are what differs between two runs of a scenario by chance, and what stands in for each.
var randomValues = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "GUID"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)|\d{8}-\d{6}`), "TIME"},
	{regexp.MustCompile(`test-\d+`), "NAMESPACE"},
	{regexp.MustCompile(`\d+([.-]\d+){3}`), "ADDRESS"},
	{regexp.MustCompile(`(?i)(workers-?|virtualMachines/)[0-9a-z]{6}\b|(workers-)[0-9a-z]{6}_|(virtualMachines/|workers_)\d+`), "${1}${2}${3}N"},
	{regexp.MustCompile(`Generation\d+`), "GenerationN"},
	{regexp.MustCompile(`token-[0-9a-z]{6}`), "token-ID"},
	{regexp.MustCompile(`(\b|_)[0-9a-f]{8,}\b`), "${1}DIGEST"},
}

func normalize(text string) string {
	for _, a := range randomValues {
		text = a.pattern.ReplaceAllString(text, a.with)
	}
	return text
}

// volatileFields hold keys, counters and what Azure draws at random.
var volatileFields = regexp.MustCompile(`\.(etag|keyData|sshKey|macAddress|instanceI[dD]|resourceVersion|generation|observedGeneration|managedFields|data\..*)$`)

// creationTags are those that Azure copies to a Uniform instance when it makes it, and never again.
var creationTags = regexp.MustCompile(`/virtualMachines/\d+\.tags$`)

// state returns all that is in Azure, the management cluster and the cluster's nodes, as a line for each field.
func (r *run) state() (lines []string) {
	add := func(name string, content []byte) {
		flatten(name, content, func(line string) { lines = append(lines, normalize(line)) })
	}
	ids := r.Resources()
	for _, id := range ids {
		switch {
		case id == r.server:
			ids = append(ids, r.members(id+"/firewallRules")...)
		case strings.HasSuffix(id, "Sets/demo-workers"):
			ids = append(ids, r.members(id+"/virtualMachines")...)
		case id == r.Group("demo"):
			ids = append(ids, r.members(id+"/providers/Microsoft.Authorization/roleAssignments")...)
		}
	}
	for _, id := range ids {
		add(strings.TrimPrefix(id, "/subscriptions/"+r.Subscription), *world.Get[json.RawMessage](r.World, id))
	}
	further := []client.Object{r.office, r.egress}
	for _, backup := range r.Backups() {
		further = append(further, &backup)
	}
	for _, obj := range slices.Concat(r.objects(), further, r.SecretsAndRanges(), r.MachinesAndSets()) {
		if obj = obj.DeepCopyObject().(client.Object); r.Refresh(obj) == nil {
			content, err := json.Marshal(obj)
			require.NoError(r.T, err)
			add(fmt.Sprintf("%T %s", obj, obj.GetName()), content)
			if secret, ok := obj.(*corev1.Secret); ok && secret.Data["state.json"] != nil {
				add("record "+secret.Name, secret.Data["state.json"])
			}
		}
	}
	if r.Refresh(r.Cluster.DeepCopy()) == nil {
		for _, node := range r.Nodes("demo") {
			lines = append(lines, normalize(fmt.Sprintln("node", node.Name, node.Status.NodeInfo.KubeletVersion, node.Spec.Unschedulable)))
		}
	}
	slices.Sort(lines)
	return lines
}

func (r *run) members(collection string) (ids []string) {
	for _, member := range world.List[struct{ ID string }](r.World, collection) {
		ids = append(ids, member.ID)
	}
	return ids
}

// flatten leaves out the order of lists.
func flatten(name string, value json.RawMessage, line func(string)) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	var text string
	switch {
	case creationTags.MatchString(name), volatileFields.MatchString(name):
		line(name)
	case json.Unmarshal(value, &fields) == nil:
		for field, inner := range fields {
			flatten(name+"."+field, inner, line)
		}
	case json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			flatten(name+"[]", item, line)
		}
	case json.Unmarshal(value, &text) == nil && strings.ContainsAny(text, "{[") && json.Valid([]byte(text)): // The operator's records.
		flatten(name, json.RawMessage(text), line)
	default:
		line(name + " = " + string(value))
	}
}
