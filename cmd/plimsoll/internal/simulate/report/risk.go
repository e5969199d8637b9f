package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
)

// riskRows has a column for each risk. One that is nil was not assessed.
func riskRows(risks []*simulate.Risk) (rows [][]printer.Text) {
	add := func(title string, cell func(*simulate.Risk) string) {
		cells := []string{title}
		for _, risk := range risks {
			if cells = append(cells, ""); risk != nil {
				cells[len(cells)-1] = cell(risk)
			}
		}
		rows = append(rows, printer.Plain.Row(cells...))
	}
	addLoss := func(title string, of func(*simulate.Risk) *simulate.WorstLoss) {
		rows = append(rows, printer.Bold.Row(title))
		add("  Workloads down", func(risk *simulate.Risk) string { return formatWorst(of(risk).WorkloadsDown) })
		add("  Budgets broken", func(risk *simulate.Risk) string { return formatWorst(of(risk).BudgetsBroken) })
		add("  Pods left Pending", func(risk *simulate.Risk) string { return formatWorst(of(risk).PodsPending) })
	}
	add("Replicated workloads on one node", func(risk *simulate.Risk) string { return strconv.Itoa(len(risk.WorkloadsOnOneNode)) })
	addLoss("Losing the worst node", func(risk *simulate.Risk) *simulate.WorstLoss { return &risk.Node })
	if risks[0].Zone != nil {
		addLoss("Losing the worst zone", func(risk *simulate.Risk) *simulate.WorstLoss { return risk.Zone })
	}
	return rows
}

func formatWorst(w simulate.Worst) string {
	if w.Lost == "" {
		return strconv.Itoa(w.Count)
	}
	return fmt.Sprintf("%d (%s)", w.Count, w.Lost)
}

func (r *report) keep(risk *simulate.Risk) {
	if risk == nil {
		return
	}
	total, zones := 0, []string{}
	for _, kept := range risk.Keep {
		names := strings.Join(kept.Names, ", ")
		if r.rows > 0 && kept.Nodes > r.rows {
			names = fmt.Sprintf("%s and %d more", strings.Join(kept.Names[:r.rows], ", "), kept.Nodes-r.rows)
		}
		if kept.Zone != "" {
			names += " in " + kept.Zone
		}
		total, zones = total+kept.Nodes, append(zones, names)
	}
	aim := "survive the loss of"
	if risk.PendingWithAllNodes > 0 {
		aim = "limit the effect of losing"
	}
	if total > 0 {
		r.wrapped("", fmt.Sprintf("To %s a node or a zone without an autoscaler, keep %s: %s.", aim, printer.Count(total, "empty node"), strings.Join(zones, "; ")))
	}
	if risk.PendingWithAllNodes > 0 {
		r.Printf("Even with every node kept, losing a node or a zone can leave %s Pending.\n", printer.Count(risk.PendingWithAllNodes, "pod"))
	}
}

func (r *report) limits() {
	rows := [][]printer.Text{printer.Bold.Row("LIMIT", "NODES BLOCKED", "MORE NODES FREED WITHOUT IT", "WORKLOADS")}
	for _, limit := range r.result.Repack.Limits {
		freed := strconv.Itoa(limit.Nodes)
		if limit.Unmeasured {
			freed = "unknown: no pod metrics"
		}
		rows = append(rows, printer.Plain.Row(string(limit.Reason), strconv.Itoa(limit.BlockedNodes), freed, someOf(limit.Workloads)))
	}
	if len(rows) > 1 {
		r.Printf("\n")
		r.Table(rows)
	}
	if n := r.result.Repack.BlockedByLoad; n > 0 {
		r.Printf("\nThe load target keeps %s in use: moving the pods would take other nodes above it.\n", printer.Count(n, "node"))
	}
}

func (r *report) overRequested() {
	all := r.result.Repack.OverRequested
	if len(all) == 0 {
		return
	}
	rows, shown := [][]printer.Text{printer.Bold.Row("REQUESTS FAR ABOVE USAGE", "PODS", "CPU", "PEAK", "MEMORY", "PEAK")}, limited(all, r.rows)
	for _, w := range shown {
		rows = append(rows, printer.Plain.Row(w.Workload, strconv.Itoa(w.Pods), fmt.Sprint(w.MilliCPU.Requested, "m"), fmt.Sprint(w.MilliCPU.Peak, "m"),
			fmt.Sprint(w.MemoryBytes.Requested>>20, "Mi"), fmt.Sprint(w.MemoryBytes.Peak>>20, "Mi")))
	}
	r.Printf("\n")
	r.Table(rows)
	r.omitted(len(all)-len(shown), "workload")
}

// loss leads the report if nodes were lost.
func (r *report) loss() {
	own, pending := &r.result.Profile, 0
	for _, pod := range own.Pods {
		if pod.CurrentNode != "" && pod.Pending != nil {
			pending++
		}
	}
	r.Printf("%s\n", printer.Bold.Of(fmt.Sprintf("Losing %s with %s leaves %s Pending with %s.",
		printer.Count(len(own.Loss.Nodes), "node"), printer.Count(own.Loss.Pods, "pod"), printer.Count(pending, "pod"), own.Scheduler)))
	r.wrapped("Workloads down until their pods are replaced: ", cmp.Or(someOf(own.Loss.WorkloadsDown), "none")+".")
	r.wrapped("Budgets broken by the loss: ", cmp.Or(someOf(own.Loss.BudgetsBroken), "none")+".")
	if own.Loss.NotReplaced > 0 {
		r.Printf("Nothing would replace %s without a controller.\n", printer.Count(own.Loss.NotReplaced, "pod"))
	}
	r.Printf("\n")
}
