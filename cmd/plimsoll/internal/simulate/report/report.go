// Package report prints the result of "plimsoll simulate" for people.
package report

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

const barWidth = 16

// report prints a result for people, with the two schedulers side by side.
type report struct {
	*printer.Printer
	result *simulate.Result
	// rows is the most that a table lists, or 0 for no limit.
	rows int
}

// Print writes a result. A table lists at most rows entries, or all of them if rows is 0.
func Print(p *printer.Printer, result *simulate.Result, rows int) error {
	(&report{Printer: p, result: result, rows: rows}).print()
	return p.Err()
}

// pair is a figure for the profile and for the default scheduler.
type pair [2]int

var sideStyles = [2]printer.Style{printer.Green, printer.Cyan}

func (r *report) sides() [2]*simulate.Outcome {
	return [2]*simulate.Outcome{&r.result.Profile, &r.result.Default}
}

// name tells a baseline from the profile, whose name it often has.
func (r *report) name(side *simulate.Outcome) string {
	if r.result.Baseline != nil && side == &r.result.Default {
		return side.Scheduler + " (baseline)"
	}
	return side.Scheduler
}

func (r *report) print() {
	if r.result.Profile.Loss != nil {
		r.loss()
	}
	if r.result.Repack != nil {
		r.savings()
	} else {
		r.summary()
	}
	if r.result.Baseline != nil {
		r.changes()
	}
	r.placements()
	for _, side := range r.sides() {
		r.pending(side)
	}
	for _, side := range r.sides() {
		if side.Why != nil {
			r.decision(side)
		}
	}
	r.Printf("\n%s\n", printer.Bold.Of("Notes"))
	for _, note := range r.result.Notes {
		if note.QualifiesSaving() {
			continue // It is under the headline.
		}
		if len(note.Workloads) > 0 {
			note.Message = someOf(note.Workloads) + ": " + note.Message
		}
		r.wrapped("- ", note.Message)
	}
}

func (r *report) placements() {
	if r.result.Repack != nil {
		r.movedPods()
		r.occupancy()
	} else if r.result.Profile.Placed+r.result.Default.Placed > 0 {
		r.zones()
		r.nodes()
	}
}

func (r *report) summary() {
	res := r.result
	r.Printf("%s for a cluster of %s and %s (Kubernetes %s, seed %s)\n\n", printer.Bold.Of(printer.Count(len(res.Profile.Pods), "new pod")),
		printer.Count(res.Cluster.Nodes, "node"), printer.Count(res.Cluster.Pods, "pod"), res.KubeVersion, res.Seed)
	rows := [][]printer.Text{{{}}, {printer.Plain.Of("Placed")}, {printer.Plain.Of("Pending")}, {printer.Plain.Of("Tied choices")}}
	for _, side := range r.sides() {
		pendingStyle := printer.Plain
		if side.Pending > 0 {
			pendingStyle = printer.Red
		}
		rows[0] = append(rows[0], printer.Bold.Of(r.name(side)))
		rows[1] = append(rows[1], printer.Plain.Of(fmt.Sprintf("%d on %s", side.Placed, printer.Count(len(side.Nodes), "node"))))
		rows[2] = append(rows[2], pendingStyle.Of(strconv.Itoa(side.Pending)))
		rows[3] = append(rows[3], printer.Plain.Of(strconv.Itoa(side.Ties)))
	}
	r.Table(rows)
}

func (r *report) zones() {
	zones := r.result.Profile.Zones
	if len(zones) == 1 && zones[0].Name == "" {
		return
	}
	pods, size := map[string]pair{}, map[string]int{}
	for i, zone := range zones {
		pods[zone.Name], size[zone.Name] = pair{zone.Pods, r.result.Default.Zones[i].Pods}, zone.Nodes
	}
	shown, s := r.busiest(pods), scaleOf(pods)
	rows := [][]printer.Text{{printer.Bold.Of("ZONE"), printer.Bold.Of("NODES"), printer.Bold.Of(r.result.Profile.Scheduler), printer.Bold.Of(r.name(&r.result.Default))}}
	for _, name := range shown {
		rows = append(rows, []printer.Text{printer.Plain.Of(cmp.Or(name, "(none)")), printer.Plain.Of(strconv.Itoa(size[name])), s.bar(pods[name], 0), s.bar(pods[name], 1)})
	}
	r.Printf("\n")
	r.Table(rows)
	r.omitted(len(pods)-len(shown), "zone")
}

func (r *report) nodes() {
	pods := map[string]pair{}
	// A node that one side left alone is as the other side found it.
	var states [2]map[string]simulate.Node
	for i := range states {
		states[i] = map[string]simulate.Node{}
		for _, node := range r.sides()[1-i].Nodes {
			node.Pods, node.MilliCPU.After, node.MemoryBytes.After = 0, node.MilliCPU.Before, node.MemoryBytes.Before
			node.LoadAfter = node.LoadBefore
			states[i][node.Name] = node
		}
		for _, node := range r.sides()[i].Nodes {
			states[i][node.Name] = node
		}
	}
	hasLoad := false
	for name, node := range states[0] {
		pods[name] = pair{node.Pods, states[1][name].Pods}
		hasLoad = hasLoad || node.LoadAfter != nil
	}
	header, legend := " CPU  MEM", "CPU and MEM: the share of the node that all its pods request, afterwards."
	if hasLoad {
		header, legend = header+"      LOAD", legend+" LOAD: its predicted CPU/memory usage."
	}

	shown, s := r.busiest(pods), scaleOf(pods)
	if len(shown) < len(pods) {
		r.histogram(pods)
	}
	rows := [][]printer.Text{{printer.Bold.Of("NODE")}}
	for _, side := range r.sides() {
		rows[0] = append(rows[0], printer.Bold.Of(r.name(side)), printer.Bold.Of(header))
	}
	for _, name := range shown {
		row := []printer.Text{printer.Plain.Of(name)}
		for i := range states {
			row = append(row, s.bar(pods[name], i), afterwards(states[i][name], hasLoad))
		}
		rows = append(rows, row)
	}
	r.Printf("\n")
	r.Table(rows)
	r.omitted(len(pods)-len(shown), "node")
	r.legend(legend)
}

// histogram shows the shape of a placement that has too many nodes to list.
func (r *report) histogram(pods map[string]pair) {
	// The classes are 1, 2, 3-4, 5-8 and so on.
	classes := map[int]pair{}
	for _, counts := range pods {
		for side, n := range counts {
			if n > 0 {
				class := bits.Len(uint(n - 1))
				nodes := classes[class]
				nodes[side]++
				classes[class] = nodes
			}
		}
	}
	s := scaleOf(classes)
	rows := [][]printer.Text{{printer.Bold.Of("NODES THAT GOT"), printer.Bold.Of(r.result.Profile.Scheduler), printer.Bold.Of(r.name(&r.result.Default))}}
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		label := printer.Count(1<<class, "pod")
		if class > 1 {
			label = fmt.Sprintf("%d to %s", 1<<(class-1)+1, label)
		}
		rows = append(rows, []printer.Text{printer.Plain.Of(label), s.bar(classes[class], 0), s.bar(classes[class], 1)})
	}
	r.Printf("\n")
	r.Table(rows)
}

// busiest returns every name in order if the table can hold them, or else each side's
// share of those with the most pods.
func (r *report) busiest(pods map[string]pair) []string {
	names := slices.Sorted(maps.Keys(pods))
	if r.rows == 0 || len(names) <= r.rows {
		return names
	}
	var shown []string
	for side, limit := range []int{(r.rows + 1) / 2, r.rows} {
		slices.SortFunc(names, func(a, b string) int {
			return cmp.Or(pods[b][side]-pods[a][side], pods[b][1-side]-pods[a][1-side], cmp.Compare(a, b))
		})
		take := limit - len(shown)
		shown, names = append(shown, names[:take]...), names[take:]
	}
	return shown
}

func (r *report) omitted(n int, noun string) {
	if n > 0 {
		r.Printf("%s\n", printer.Faint.Of(fmt.Sprintf("... and %s; --rows 0 lists them all.", printer.Count(n, "more "+noun))))
	}
}

// scale is the value that fills a bar.
type scale int

func scaleOf[K comparable](values map[K]pair) scale {
	largest := 1
	for _, v := range values {
		largest = max(largest, v[0], v[1])
	}
	return scale(largest)
}

func (s scale) bar(values pair, side int) printer.Text {
	n, largest := values[side], int(s)
	number := fmt.Sprintf("%*d", len(strconv.Itoa(largest)), n)
	if n == 0 {
		return printer.Faint.Of(number)
	}
	// Small counts get two cells a pod, so that one pod does not look like many.
	eighths := max(1, min(2*8*n, barWidth*8*n/largest))
	partial := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
	return sideStyles[side].Of(number + " " + strings.Repeat("█", eighths/8) + partial)
}

func afterwards(node simulate.Node, withLoad bool) printer.Text {
	text := fmt.Sprintf("%4s %4s", formatPercent(percentOf(node.MilliCPU.After, node.MilliCPU.Allocatable)),
		formatPercent(percentOf(node.MemoryBytes.After, node.MemoryBytes.Allocatable)))
	if withLoad {
		text += fmt.Sprintf(" %9s", formatLoad(node.LoadAfter))
	}
	if node.Pods == 0 {
		return printer.Faint.Of(text)
	}
	return printer.Plain.Of(text)
}
