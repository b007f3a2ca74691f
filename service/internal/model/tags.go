package model

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Tags are the user's own Azure tags.
type Tags map[string]string

// TagPrefix starts the names of the tags that the operator keeps for itself.
const TagPrefix = "azure-operator-"

// MaxTags leaves room, within Azure's 50, for the operator's tags and the cloud provider's.
const MaxTags = 40

// tags returns inherited overlaid with own. Azure ignores the case of a tag's name.
func (p *validator) tags(path *field.Path, inherited Tags, own map[string]string) Tags {
	tags := Tags{}
	maps.Copy(tags, inherited)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		switch {
		case name == "" || len(name) > 512 || strings.ContainsAny(name, `<>%&\?/`):
			p.add(path.Key(name), `an Azure tag's name has 1 to 512 characters, and none of < > %% & \ ? /`)
		case len([]rune(own[name])) > 256:
			p.add(path.Key(name), "an Azure tag's value has at most 256 characters")
		case strings.HasPrefix(strings.ToLower(name), TagPrefix):
			p.add(path.Key(name), "names that start with %s are the operator's: choose another", TagPrefix)
		}
		maps.DeleteFunc(tags, func(other, _ string) bool { return strings.EqualFold(other, name) })
		tags[name] = own[name]
	}
	if len(tags) > MaxTags {
		p.add(path, "%d tags, inherited ones included, are more than the limit of %d", len(tags), MaxTags)
	}
	return tags
}
