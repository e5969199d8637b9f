package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/placement"
)

// Print writes the answer for people.
func (a *Answer) Print(p *printer.Printer) {
	pod := printer.Bold.Of(a.Namespace + "/" + a.Name)
	if a.State == Bound {
		p.Printf("Pod %s is on node %s.\n", pod, printer.Bold.Of(a.Node))
	} else {
		p.Printf("Pod %s has no node.\n", pod)
	}
	p.Printf("%s\n\n", a.Message)
	p.Table(a.details())
	if r := a.Placement; r != nil && r.Method == placement.Scored {
		p.Printf("\n")
		if r.HasScores() {
			p.Table(a.scores())
		} else {
			p.Table(a.differences())
		}
	}

	var findings []printer.Finding
	for _, warning := range a.Warnings {
		findings = append(findings, printer.Finding{Severity: printer.SeverityWarning, Message: warning})
	}
	for _, note := range a.Notes {
		findings = append(findings, printer.Finding{Severity: printer.SeverityNote, Message: note})
	}
	if len(findings) > 0 {
		p.Printf("\n")
		p.Findings(findings...)
	}
}

func (a *Answer) details() (rows [][]printer.Text) {
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []printer.Text{printer.Faint.Of(label), printer.Plain.Of(value)})
		}
	}
	add("Scheduler", a.SchedulerName)
	if r := a.Placement; r != nil {
		add("Revision", r.Revision)
		add("Nodes", fmt.Sprintf("%d in the cluster, %d examined, %d feasible", r.Nodes.Total, r.Nodes.Examined, r.Nodes.Feasible))
		add("Rejected by", describeFilters(r.RejectedBy))
		add("Predicted usage", describePrediction(r.Prediction))
	}
	if a.Profile != nil && a.State != Bound {
		state := "not Ready"
		if a.Profile.Ready {
			state = "Ready"
		}
		add("Profile", state+": "+a.Profile.Message)
	}
	add("Reason", a.SchedulerMessage)
	add("Requests", describeResources(a.Requests))
	if fit := a.NearestFit; fit != nil && len(fit.Free) > 0 {
		add("Nearest fit", fmt.Sprintf("%s, which has only %s free", fit.Node, describeResources(fit.Free)))
	} else if fit != nil {
		add("Nearest fit", fit.Node+", which has enough free resources; another filter rejected it, or the resources were freed since")
	}
	add("Nominated node", a.NominatedNode)
	for _, e := range a.Events {
		// A scheduler puts the same message in the pod's status and in an event.
		if e.Message != a.SchedulerMessage {
			add("Event", fmt.Sprintf("%s, %s ago: %s", e.Reason, duration.HumanDuration(time.Since(e.Time.Time)), e.Message))
		}
	}
	return rows
}

func describeFilters(rejectedBy map[string]int) string {
	var filters []string
	for _, plugin := range slices.Sorted(maps.Keys(rejectedBy)) {
		filters = append(filters, fmt.Sprintf("%s (%s)", plugin, printer.Count(rejectedBy[plugin], "node")))
	}
	return strings.Join(filters, ", ")
}

var sources = map[placement.Source]string{
	placement.FromHistory:      "its workload's recent peak",
	placement.FromShortHistory: "its requests, or its workload's peak if that was higher, because the history was still short",
	placement.FromRequests:     "its requests, because its workload had no history yet",
	placement.FromLimits:       "its limits and requests",
}

func describePrediction(p *placement.Prediction) string {
	if p == nil {
		return ""
	}
	text := fmt.Sprintf("%dm CPU and %dMi of memory, from %s", p.MilliCPU, p.MemoryBytes>>20, cmp.Or(sources[p.Source], string(p.Source)))
	if p.RaisedForStartup {
		text += "; raised to what it needs to start"
	}
	return text
}

func describeResources(resources corev1.ResourceList) string {
	var amounts []string
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		amounts = append(amounts, fmt.Sprintf("%s %s", name, new(resources[name])))
	}
	return strings.Join(amounts, ", ")
}

const otherPlugins = "(other plugins)"

// scores is the table of a full record.
func (a *Answer) scores() [][]printer.Text {
	r := a.Placement
	rows := [][]printer.Text{printer.Bold.Row("PLUGIN", r.Node, r.RunnerUp, "DIFFERENCE")}
	add := func(style printer.Style, name string, scores placement.Scores) {
		rows = append(rows, style.Row(name, fmt.Sprint(scores[0]), fmt.Sprint(scores[1]), signed(scores.Difference())))
	}
	for _, plugin := range r.PluginsByDifference() {
		add(a.styleOf(plugin), plugin, r.Scores[plugin])
	}
	if r.OtherScores != nil {
		add(printer.Plain, otherPlugins, *r.OtherScores)
	}
	add(printer.Bold, "Total", r.Totals())
	return rows
}

// differences is the table of a reduced record.
func (a *Answer) differences() [][]printer.Text {
	r := a.Placement
	rows := [][]printer.Text{printer.Bold.Row("PLUGIN", "DIFFERENCE FROM THE RUNNER-UP")}
	for _, plugin := range r.PluginsByDifference() {
		rows = append(rows, a.styleOf(plugin).Row(plugin, signed(r.Difference(plugin))))
	}
	// The row is there even for 0, because the record omits the plugins that scored both nodes alike.
	return append(rows, printer.Plain.Row(otherPlugins, signed(r.OtherDifferences)), printer.Bold.Row("Total", signed(r.TotalDifference())))
}

func (a *Answer) styleOf(plugin string) printer.Style {
	if plugin == a.DecidedBy {
		return printer.Green
	}
	return printer.Plain
}

func signed(difference int64) string {
	if difference == 0 {
		return "0"
	}
	return fmt.Sprintf("%+d", difference)
}
