package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

// columns are the schedulers that a repack's tables show. The default scheduler moves no pod, so it is left out unless it places some.
func (r *report) columns() []*simulate.Outcome {
	if r.result.Baseline == nil && len(r.result.Default.Pods) == 0 {
		return []*simulate.Outcome{&r.result.Profile}
	}
	return []*simulate.Outcome{&r.result.Profile, &r.result.Default}
}

// occupancies are the nodes now, and then for each column. All are in the same order.
func (r *report) occupancies() [][]simulate.NodeOccupancy {
	all := [][]simulate.NodeOccupancy{r.result.Repack.Nodes}
	for _, side := range r.columns() {
		all = append(all, side.Occupancy)
	}
	return all
}

// savings leads the report of a repack.
func (r *report) savings() {
	now, after := r.result.Repack, &r.result.Profile
	var freed, taken, lost []simulate.NodeOccupancy
	for i, node := range now.Nodes {
		switch pods := after.Occupancy[i].Pods; {
		case slices.ContainsFunc(after.FreedNodes, func(f simulate.FreedNode) bool { return f.Name == node.Name }):
			freed = append(freed, node)
		case node.Pods == 0 && pods > 0:
			taken = append(taken, node)
		case node.Pods > 0 && pods == 0:
			lost = append(lost, node)
		}
	}
	headline := fmt.Sprintf("Nodes in use: %d now, %d with %s", now.NodesInUse, after.NodesInUse, after.Scheduler)
	if len(lost) > 0 {
		headline += fmt.Sprintf(" after losing %d of them", len(lost))
	}
	r.Printf("%s\n", printer.Bold.Of(headline+"."))
	if len(freed) > 0 {
		r.Printf("%s would be freed, with %s.\n", printer.Count(len(freed), "node"), allocatable(freed))
	} else {
		r.Printf("No node would be freed.\n")
	}
	if len(taken) > 0 {
		r.Printf("%s would be used instead, with %s.\n", printer.Count(len(taken), "empty node"), allocatable(taken))
	}
	for _, note := range r.result.Notes {
		if note.QualifiesSaving() {
			r.wrapped("", note.Message)
		}
	}
	if now.Evictions > 0 {
		r.Printf("Rebalancing would take %s.\n", printer.Count(now.Evictions, "eviction"))
	}
	r.keep(after.Risk)
	r.caveats()
	r.Printf("\n")
	r.repackSummary()
	r.limits()
	r.overRequested()
	r.freedNodes()
}

func (r *report) caveats() {
	hasNote := func(reason simulate.NoteReason) bool {
		return slices.ContainsFunc(r.result.Notes, func(n simulate.Note) bool { return n.Reason == reason })
	}
	if pending := r.result.Profile.Pending; pending > 0 {
		r.Printf("%s\n", printer.Red.Of(printer.Count(pending, "pod")+" would find no node."))
	}
	if !r.hasLoad() && hasNote(simulate.NoteLoad) {
		r.Printf("%s\n", printer.Red.Of("There are no node metrics, and a load-aware profile moves no pod without them. See the notes."))
	} else if hasNote(simulate.NoteShortHistory) {
		r.Printf("%s\n", printer.Red.Of("Some workloads have no usable metrics yet, so the saving may be larger. See the notes."))
	}
}

func allocatable(nodes []simulate.NodeOccupancy) string {
	var milliCPU, memory float64
	for _, node := range nodes {
		milliCPU, memory = milliCPU+float64(node.MilliCPU.Allocatable), memory+float64(node.MemoryBytes.Allocatable)
	}
	return fmt.Sprintf("%s CPUs and %s of memory", cores(milliCPU), gibibytes(memory))
}

func (r *report) hasLoad() bool {
	return slices.ContainsFunc(r.result.Repack.Nodes, func(node simulate.NodeOccupancy) bool { return node.Load != nil })
}

func (r *report) repackSummary() {
	header, inUse := []string{"", "now"}, []string{"Nodes in use", strconv.Itoa(r.result.Repack.NodesInUse)}
	pending, risks := []string{"Pending", ""}, []*simulate.Risk{r.result.Repack.Risk}
	for _, side := range r.columns() {
		header, inUse, risks = append(header, r.name(side)), append(inUse, strconv.Itoa(side.NodesInUse)), append(risks, side.Risk)
		pending = append(pending, strconv.Itoa(side.Pending))
	}
	rows := [][]printer.Text{printer.Bold.Row(header...), printer.Plain.Row(inUse...)}
	if res := r.result; res.Profile.Pending+res.Default.Pending > 0 {
		rows = append(rows, printer.Plain.Row(pending...))
	}
	for _, measure := range []struct {
		title string
		of    nodeMeasure
	}{
		{"Most CPU requested", cpuRequested}, {"Most memory requested", memoryRequested},
		{"Highest CPU load", cpuLoad}, {"Highest memory load", memoryLoad},
	} {
		cells := []string{measure.title}
		for _, nodes := range r.occupancies() {
			cells = append(cells, busiestNode(nodes, measure.of))
		}
		if cells[1] != "" {
			rows = append(rows, printer.Plain.Row(cells...))
		}
	}
	if r.result.Profile.Risk != nil {
		rows = append(rows, riskRows(risks)...)
	}
	r.Table(rows)
}

// nodeMeasure returns a percentage, or false if the node has none.
type nodeMeasure func(simulate.NodeOccupancy) (float64, bool)

func cpuRequested(node simulate.NodeOccupancy) (float64, bool) {
	return percentOf(node.MilliCPU.Requested, node.MilliCPU.Allocatable)
}

func memoryRequested(node simulate.NodeOccupancy) (float64, bool) {
	return percentOf(node.MemoryBytes.Requested, node.MemoryBytes.Allocatable)
}

func cpuLoad(node simulate.NodeOccupancy) (float64, bool) {
	if node.Load == nil {
		return 0, false
	}
	return node.Load.CPUPercent, true
}

func memoryLoad(node simulate.NodeOccupancy) (float64, bool) {
	if node.Load == nil || node.Load.MemoryPercent == nil {
		return 0, false
	}
	return *node.Load.MemoryPercent, true
}

// busiestNode returns "" if no node has the measure.
func busiestNode(nodes []simulate.NodeOccupancy, measure nodeMeasure) string {
	busiest, highest := "", -1.0
	for _, node := range nodes {
		if percent, ok := measure(node); ok && percent > highest {
			busiest, highest = formatPercent(percent, ok)+" "+node.Name, percent
		}
	}
	return busiest
}

func (r *report) freedNodes() {
	freed := r.result.Profile.FreedNodes
	if len(freed) == 0 {
		return
	}
	rows := [][]printer.Text{printer.Bold.Row("FREED NODE", "ZONE", "CPU", "MEMORY")}
	shown := limited(freed, r.rows)
	for _, node := range shown {
		rows = append(rows, []printer.Text{
			printer.Green.Of(node.Name), printer.Plain.Of(cmp.Or(node.Zone, "(none)")),
			printer.Plain.Of(cores(float64(node.MilliCPU))), printer.Plain.Of(gibibytes(float64(node.MemoryBytes))),
		})
	}
	r.Printf("\n")
	r.Table(rows)
	r.omitted(len(freed)-len(shown), "node")
}

// movedPods says what was moved, and what was not.
func (r *report) movedPods() {
	res := r.result
	r.Printf("\n%s on a cluster of %s (Kubernetes %s, seed %s)\n",
		printer.Bold.Of(printer.Count(res.Repack.MovedPods, "running pod")+" moved"), printer.Count(res.Cluster.Nodes, "node"), res.KubeVersion, res.Seed)
	var staying []string
	for _, s := range res.Repack.Staying {
		staying = append(staying, fmt.Sprint(s.Pods, " ", s.Reason))
	}
	if len(staying) > 0 {
		r.wrapped("Pods that stay: ", strings.Join(staying, ", ")+".")
	}
	if n := res.Repack.TerminatingPods; n > 0 {
		r.Printf("Left out: %s.\n", printer.Count(n, "terminating pod"))
	}
}

// occupancy lists the nodes that are in use at any point. If there are too many, it lists those that the profile fills most.
func (r *report) occupancy() {
	sides := r.occupancies()
	var used []int
	for i := range sides[0] {
		if slices.ContainsFunc(sides, func(side []simulate.NodeOccupancy) bool { return side[i].Pods > 0 }) {
			used = append(used, i)
		}
	}
	if len(used) == 0 || r.result.Profile.Placed+r.result.Default.Placed == 0 && r.result.Profile.Loss == nil {
		return
	}
	if r.rows > 0 && len(used) > r.rows {
		slices.SortStableFunc(used, func(a, b int) int {
			first, _ := cpuRequested(sides[1][a])
			second, _ := cpuRequested(sides[1][b])
			return cmp.Compare(second, first)
		})
	}
	hasLoad := r.hasLoad()
	cell := func(pods, requests, load string) string {
		if hasLoad {
			return fmt.Sprintf("%4s %9s %9s", pods, requests, load)
		}
		return fmt.Sprintf("%4s %9s", pods, requests)
	}

	header := printer.Bold.Of(cell("PODS", "REQUESTS", "LOAD"))
	rows := [][]printer.Text{{{}, printer.Bold.Of("now")}, {printer.Bold.Of("NODE"), header}}
	for _, side := range r.columns() {
		rows[0], rows[1] = append(rows[0], printer.Text{}, printer.Bold.Of(r.name(side))), append(rows[1], printer.Text{}, header)
	}
	shown := limited(used, r.rows)
	for _, i := range shown {
		row := []printer.Text{printer.Plain.Of(sides[0][i].Name)}
		for _, side := range sides {
			node, style := side[i], printer.Plain
			if node.Pods == 0 {
				style = printer.Faint
			}
			row = append(row, style.Of(cell(strconv.Itoa(node.Pods),
				formatPercent(cpuRequested(node))+"/"+formatPercent(memoryRequested(node)),
				formatLoad(node.Load))), printer.Text{})
		}
		rows = append(rows, row)
	}
	r.Printf("\n")
	r.Table(rows)
	r.omitted(len(used)-len(shown), "node")
	legend := "PODS leaves out DaemonSet and static pods. Percentages are CPU/memory."
	if hasLoad {
		legend += " LOAD is measured now, and predicted afterwards."
	}
	r.legend(legend)
}

func cores(milliCPU float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", milliCPU/1000), ".0")
}

func gibibytes(bytes float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", bytes/(1<<30)), ".0") + " GiB"
}
