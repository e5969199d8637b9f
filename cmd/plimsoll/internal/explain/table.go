package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// Print writes the explanation for people.
func (e *Explanation) Print(p *printer.Printer) {
	p.Printf("Profile %s, as Kubernetes %s, revision %s\n", printer.Bold.Of(e.Name), e.KubeVersion, e.Revision)
	if len(e.FeatureGates) > 0 {
		p.Printf("Feature gates: %s\n", e.FeatureGates.String())
	}
	if ready := meta.FindStatusCondition(e.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		p.Printf("%s: %s\nThis revision is the last that ran, and may differ from the spec.\n", printer.Red.Of("Not ready"), ready.Message)
	}
	if e.Nodes != nil {
		p.Printf("It scores up to %d of %s for each pod.\n", e.Nodes.MaxScored, printer.Count(int(e.Nodes.Total), "node"))
	}

	rows := [][]printer.Text{printer.Bold.Row("POINT", "PLUGIN", "WEIGHT", "SHARE", "CHANGE")}
	for _, point := range profile.Points(&e.EffectivePlugins) {
		changes := slices.DeleteFunc(slices.Clone(e.Changes), func(c Change) bool { return c.Point != point.Name })
		if own := pointRows(point, changes); len(own) > 0 {
			own[0][0] = printer.Bold.Of(point.Name)
			rows = append(rows, own...)
		}
	}
	p.Printf("\n")
	p.Table(rows)

	if len(e.Changes) == 0 {
		p.Printf("\nThe plugins, their order and their weights are the default scheduler's.\n")
	}
	if settings := settingRows(e.Spec); len(settings) > 0 {
		p.Printf("\nThe profile also sets these; \"render\" shows them in full.\n")
		p.Table(settings)
	}
	if len(e.Defaults) > 0 {
		p.Printf("\nThe profile packs, so it has these defaults in place of Kubernetes' own.\n")
	}
	for _, d := range e.Defaults {
		p.Printf("  %s: %s\n", printer.Bold.Of(d.Field), d.Message)
	}
	if len(e.Warnings) > 0 {
		p.Printf("\n")
	}
	p.Findings(printer.WarningFindings("", e.Warnings)...)
}

// pointRows lists a point's plugins in call order, and then the defaults that it has lost.
func pointRows(point profile.Point, changes []Change) [][]printer.Text {
	var total float64
	for _, plugin := range point.Plugins {
		total += float64(plugin.Weight)
	}
	var rows [][]printer.Text
	for _, plugin := range point.Plugins {
		var weight, share printer.Text
		if plugin.Weight > 0 {
			weight.Value = strconv.Itoa(int(plugin.Weight))
			share.Value = fmt.Sprintf("%.0f%%", 100*float64(plugin.Weight)/total)
		}
		change := describeChanges(plugin.Name, changes)
		rows = append(rows, []printer.Text{{}, change.Style.Of(plugin.Name), weight, share, change})
	}
	for _, c := range changes {
		if c.Type == Removed {
			rows = append(rows, []printer.Text{{}, printer.Red.Of("(" + c.Plugin + ")"), {}, {}, printer.Red.Of("removed")})
		}
	}
	return rows
}

func describeChanges(plugin string, changes []Change) printer.Text {
	var words []string
	for _, c := range changes {
		switch {
		case c.Plugin != plugin:
		case c.Type == Added:
			return printer.Green.Of("added")
		case c.Type == Moved:
			words = append(words, fmt.Sprintf("moved from position %d", c.DefaultPosition))
		case c.Type == Reweighted:
			words = append(words, fmt.Sprintf("reweighted from %d", c.DefaultWeight))
		}
	}
	if len(words) == 0 {
		return printer.Text{}
	}
	return printer.Yellow.Of(strings.Join(words, ", "))
}
