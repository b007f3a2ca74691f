package azure

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armdeployments"

	"github.com/azure-operator/azure-operator/service/internal/model"
)

// Template is an ARM template, built from the SDK's models. In a template a
// string in brackets is code, so tags and secrets go in through parameters,
// whose values ARM takes literally, and all other text is escaped.
type Template struct {
	Schema         string                       `json:"$schema"`
	ContentVersion string                       `json:"contentVersion"`
	Parameters     map[string]templateParameter `json:"parameters"`
	Resources      []json.RawMessage            `json:"resources"`

	values map[string]*armdeployments.DeploymentParameter
	ids    []model.ID
}

type templateParameter struct {
	Type string `json:"type"`
}

// NewTemplate returns a template without resources.
func NewTemplate() *Template {
	return &Template{
		Schema:         "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
		ContentVersion: "1.0.0.0",
		Parameters:     map[string]templateParameter{},
		values:         map[string]*armdeployments.DeploymentParameter{},
	}
}

// Secret returns an expression for a value that Azure neither stores with the deployment nor logs.
func (t *Template) Secret(value string) *string { return new(parameter(t, "secureString", value)) }

func parameter[V any](t *Template, kind string, value V) string {
	name := fmt.Sprintf("p%d", len(t.Parameters))
	t.Parameters[name] = templateParameter{Type: kind}
	t.values[name] = &armdeployments.DeploymentParameter{Value: value}
	return expression(name)
}

func expression(parameter string) string { return "[parameters('" + parameter + "')]" }

// literal keeps ARM from running s, unless it is what Secret returned.
func (t *Template) literal(s string) string {
	if !strings.HasPrefix(s, "[") || !strings.HasSuffix(s, "]") {
		return s
	}
	for name := range t.Parameters {
		if s == expression(name) {
			return s
		}
	}
	return "[" + s
}

// Declare adds a top-level resource. It is made after all that were declared before it, but a disk, which needs none.
func Declare[A any](t *Template, c *Client, id model.ID, tags model.Tags, a A) {
	header := struct {
		Type       model.Type `json:"type"`
		APIVersion string     `json:"apiVersion"`
		Name       string     `json:"name"`
		location
		Tags      string     `json:"tags"`
		DependsOn []model.ID `json:"dependsOn,omitempty"`
	}{id.Type(), APIVersion(id.Type()), id.Name(), c.locationOf(id), parameter(t, "object", c.Tags(tags)), t.ids}
	if id.Is(model.Disks) {
		header.DependsOn = nil
	}
	resource, _ := mapStrings(treeOf(a), t.literal).(object)
	_ = json.Unmarshal(encode(header), &resource) // It adds its members to the model's.
	t.Resources = append(t.Resources, encode(resource))
	t.ids = append(t.ids, id)
}

// IDs returns what the template declares.
func (t *Template) IDs() []model.ID { return t.ids }

// Deployment returns the request that deploys the template, leaving other resources alone.
func (t *Template) Deployment(c *Client) *armdeployments.Deployment {
	return &armdeployments.Deployment{
		Tags: c.Tags(nil),
		Properties: &armdeployments.DeploymentProperties{
			Mode: new(armdeployments.DeploymentModeIncremental), Template: t, Parameters: t.values,
		},
	}
}
