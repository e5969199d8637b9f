package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// maxNames is how many pods or nodes stand for a group of them.
const maxNames = 3

// pending lists the pods without a node, in groups with the same reason.
func (r *report) pending(side *simulate.Outcome) {
	if side.Pending == 0 {
		return
	}
	var messages []string
	pods := map[string][]string{}
	for _, pod := range side.Pods {
		if pod.Pending == nil {
			continue
		}
		message := pod.Pending.Message
		if pods[message] == nil {
			messages = append(messages, message)
		}
		pods[message] = append(pods[message], pod.Namespace+"/"+pod.Name)
	}
	r.Printf("\n%s\n", printer.Bold.Of("Pending with "+r.name(side)))
	shown := limited(messages, r.rows)
	for _, message := range shown {
		r.Printf("  %s\n", printer.Red.Of(someOf(pods[message])))
		r.wrapped("    ", message)
	}
	r.omitted(len(messages)-len(shown), "reason")
}

func (r *report) decision(side *simulate.Outcome) {
	why := side.Why
	pod := why.Pod.Namespace + "/" + why.Pod.Name
	if why.Pod.Pending != nil {
		r.Printf("\n%s\n", printer.Bold.Of(fmt.Sprintf("Why %s leaves %s Pending", r.name(side), pod)))
	} else {
		r.Printf("\n%s\n", printer.Bold.Of(fmt.Sprintf("Why %s puts %s on %s", r.name(side), pod, why.Pod.Node)))
	}
	if why.Examined == 0 && why.Pod.Pending != nil {
		r.wrapped("  ", "No node was examined: "+why.Pod.Pending.Message)
		return
	}

	r.Printf("  %d of %s examined, %d fit.\n", why.Examined, printer.Count(r.result.Cluster.Nodes, "node"), why.Feasible)
	shown := limited(why.Rejections, r.rows)
	for _, rejection := range shown {
		r.wrapped("  - ", fmt.Sprintf("%s refused %s: %s", rejection.Plugin, someOf(rejection.Nodes), rejection.Message))
	}
	r.omitted(len(why.Rejections)-len(shown), "reason")
	switch {
	case len(why.Leaders) > 0:
		r.leaders(why.Leaders)
	case why.Pod.Pending == nil:
		r.Printf("  With one node to choose from, nothing was scored.\n")
	}
	if why.Feasible > 0 && why.Pod.Pending != nil {
		r.Printf("\n")
		r.wrapped("  ", "A node fits, but the pod was not placed: "+why.Pod.Pending.Message)
	}
}

// leaders has a row for each plugin and a column for each node. Nodes are
// numbered, as five real names do not fit across a screen.
func (r *report) leaders(leaders []dryrun.NodeScore) {
	header := []printer.Text{printer.Bold.Of("  PLUGIN"), printer.Bold.Of("WEIGHT")}
	totals := []printer.Text{printer.Bold.Of("  Total"), {}}
	var legend [][]printer.Text
	for i, node := range leaders {
		place := "#" + strconv.Itoa(i+1)
		header = append(header, printer.Bold.Of(fmt.Sprintf("%4s", place)))
		totals = append(totals, printer.Bold.Of(fmt.Sprintf("%4d", node.Total)))
		remark := ""
		if i == 0 {
			remark = "chosen"
		} else if node.Total == leaders[0].Total {
			remark = "tied; the seed decided"
		}
		legend = append(legend, []printer.Text{printer.Bold.Of("  " + place), printer.Plain.Of(node.Node), printer.Faint.Of(remark)})
	}

	rows := [][]printer.Text{header}
	for i, plugin := range leaders[0].Plugins {
		// What tells the nodes apart stands out.
		rowStyle := printer.Faint
		if slices.ContainsFunc(leaders, func(node dryrun.NodeScore) bool { return node.Plugins[i].Score != plugin.Score }) {
			rowStyle = printer.Plain
		}
		row := []printer.Text{rowStyle.Of("  " + plugin.Name), rowStyle.Of(fmt.Sprintf("%6d", plugin.Weight))}
		for _, node := range leaders {
			row = append(row, rowStyle.Of(fmt.Sprintf("%4d", node.Plugins[i].Score)))
		}
		rows = append(rows, row)
	}
	r.Printf("\n")
	r.Table(append(rows, totals))
	r.Printf("\n")
	r.Table(legend)
}

func limited[T any](items []T, limit int) []T {
	if limit == 0 {
		return items
	}
	return items[:min(limit, len(items))]
}

func someOf(names []string) string {
	if len(names) <= maxNames+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
