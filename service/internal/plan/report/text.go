package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/giantswarm/microerror"

	"github.com/azure-operator/azure-operator/service/internal/azure/overlay"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/plan"
)

// Text writes a plan with the gravest things last, where the eye is when the output ends.
func Text(out io.Writer, p *plan.Plan, colour bool) error {
	page := &page{colour: colour}
	for _, o := range p.Objects {
		page.under("Objects")
		page.item(o.Action, o.Object, strings.Join(o.Fields, ", "))
	}
	for _, r := range p.Ranges {
		page.under("Address ranges")
		what := "the VNet"
		if r.Subnet != "" {
			what = "the subnet " + r.Subnet
		}
		page.item(r.Action, r.CIDR, what+" of "+r.Object)
	}
	page.resources(p.Resources)
	page.machines(p.Machines)
	for _, q := range p.Quotas {
		page.under("Quota, surge included")
		page.line(plain, "    %s in %s: %d used + %d needed, of %d", q.Name, q.Location, q.Used, q.Needed, q.Limit)
	}
	page.remarks("Notes", plain, p.Notes)
	page.remarks("Not foreseen, since Secrets may not be read", yellow, p.Unforeseen)
	page.remarks("The operator would wait here, so the plan may be incomplete", yellow, p.Waits)
	page.remarks("Errors: applying this would fail, so the plan may be incomplete", red, p.Problems)
	page.summary(p)
	_, err := io.WriteString(out, page.String())
	return microerror.Mask(err)
}

func (p *page) resources(changes []overlay.Change) {
	for _, c := range changes {
		p.under("Azure resources in the group " + strings.ToLower(c.ID.GroupID().Name()))
		if c.Action == overlay.Create {
			p.item(c.Action, c.ID.Describe(), highlights(c.Fields))
			continue
		}
		if isAdoption(c.Fields) {
			p.item(c.Action, c.ID.Describe(), "gets the operator's tags")
			continue
		}
		p.item(c.Action, c.ID.Describe(), "")
		for _, f := range c.Fields {
			p.line(plain, "      %s", describe(f))
		}
	}
}

// isAdoption reports whether a resource only gets the tags that make it ours.
func isAdoption(fields []overlay.Field) bool {
	const ours = "tags." + model.TagPrefix
	return slices.ContainsFunc(fields, func(f overlay.Field) bool { return f.Path == ours+"installation" }) &&
		!slices.ContainsFunc(fields, func(f overlay.Field) bool { return f.Old != "" || !strings.HasPrefix(f.Path, ours) })
}

// telling are the properties that say most of a new resource. The JSON has them all.
var telling = []string{
	"properties.hardwareProfile.vmSize", "sku.name", "sku.capacity", "properties.diskSizeGB", "properties.version",
	"properties.addressSpace.addressPrefixes", "properties.addressPrefix", "properties.ipAddress",
	"properties.startIpAddress", "properties.endIpAddress",
	"properties.access", "properties.sourceAddressPrefix", "properties.sourceAddressPrefixes", "properties.destinationPortRange",
}

func highlights(fields []overlay.Field) string {
	var shown []string
	for _, path := range telling {
		if i := slices.IndexFunc(fields, func(f overlay.Field) bool { return f.Path == path }); i >= 0 && fields[i].New != "Standard" {
			name := strings.TrimSuffix(path, ".name")
			shown = append(shown, name[strings.LastIndexByte(name, '.')+1:]+": "+fields[i].New)
		}
	}
	return strings.Join(shown, ", ")
}

func describe(f overlay.Field) string {
	return fmt.Sprintf("%s: %s → %s", strings.ReplaceAll("."+f.Path, ".properties.", ".")[1:], shorten(f.Old), shorten(f.New))
}

// shorten cuts an ID down to the part that tells it from its neighbours.
func shorten(value string) string {
	switch segments := strings.Split(value, "/"); {
	case value == "":
		return "(none)"
	case strings.HasPrefix(value, "/subscriptions/"):
		return model.ID(value).Describe()
	case strings.HasPrefix(strings.ToLower(value), "/communitygalleries/") && len(segments) == 7:
		return segments[4] + "/" + segments[6]
	}
	return value
}

func (p *page) machines(machines []plan.Machine) {
	for i := 0; i < len(machines); i++ {
		m := machines[i]
		p.under("Machines of " + m.Object)
		switch m.Action {
		case overlay.Create:
			// The new instances of a scale set have nothing to tell them apart.
			first := i
			for i+1 < len(machines) && machines[i+1].ID == m.ID {
				i++
			}
			if m.Name == overlay.Later {
				m.Name = count(i-first+1, "machine")
			}
			p.item(m.Action, m.Name, m.Size)
		case overlay.Replace:
			p.item(m.Action, m.Name+" is REPLACED"+because(m), "")
		default:
			p.item(m.Action, m.Name+" is DELETED"+because(m), "")
		}
	}
}

func because(m plan.Machine) string {
	var changes []string
	for _, f := range m.Fields {
		changes = append(changes, describe(f))
	}
	switch {
	case len(changes) > 0:
		return " for " + strings.Join(changes, ", ")
	case m.Why != "":
		return ", since " + m.Why
	}
	return ""
}

func (p *page) remarks(heading string, s style, remarks []plan.Remark) {
	for _, r := range remarks {
		p.under(heading)
		parts := slices.DeleteFunc([]string{r.File, r.Object, r.Message}, func(part string) bool { return part == "" })
		p.line(s, "    %s", strings.Join(parts, ": "))
	}
}

func (p *page) summary(whole *plan.Plan) {
	p.gap()
	if n := whole.LeftOut; n > 0 {
		p.line(yellow, "The input leaves out %s. If your tool deletes what is left out, plan with --prune.", count(n, "live object"))
	}
	if whole.Empty() {
		p.line(green, "No changes in Azure.")
		return
	}
	resources, machines := map[overlay.Action]int{}, map[overlay.Action]int{}
	for _, c := range whole.Resources {
		resources[c.Action]++
	}
	for _, m := range whole.Machines {
		machines[m.Action]++
	}
	p.line(bold, "Plan: %s to create, %d to change, %d to replace, %d to delete.",
		count(resources[overlay.Create], "Azure resource"), resources[overlay.Update], resources[overlay.Replace], resources[overlay.Delete])

	if n := machines[overlay.Replace]; n > 0 {
		p.line(alarm, "! %s will be REPLACED.", count(n, "machine"))
	}
	if n := machines[overlay.Delete]; n > 0 {
		p.line(alarm, "! %s will be DELETED.", count(n, "machine"))
	}
	for _, o := range whole.Outages {
		p.line(alarm, "! The API of %s GOES DOWN %s.", o.Object, o.When)
	}
	p.outlook(whole, machines[overlay.Replace]+machines[overlay.Delete] > 0)
}

// outlook promises nothing of a plan that stops short.
func (p *page) outlook(whole *plan.Plan, machinesGo bool) {
	if len(whole.Unforeseen) > 0 {
		p.line(yellow, "! Applying this may do more: see what is not foreseen above.")
	}
	switch {
	case len(whole.Problems) > 0:
		p.line(alarm, "! Applying this would FAIL: see the %s above.", count(len(whole.Problems), "error"))
	case len(whole.Waits) > 0:
		p.line(yellow, "! Applying this would not finish: see what it would wait for above.")
	case len(whole.Outages)+len(whole.Unforeseen) > 0:
	case machinesGo:
		p.line(green, "No API goes down.")
	default:
		p.line(green, "No machine is replaced, and no API goes down.")
	}
}
