package main

import (
	"cmp"
	"fmt"
	"strings"
)

// unit is a benchmark's metric, and how to print it.
type unit struct {
	name, format string
	scale        float64
}

var (
	cpu    = unit{"cpu-sec/pod", "%.1f ms", 1000}
	memory = unit{"peak-RSS-bytes", "%.0f MiB", 1.0 / (1 << 20)}
	first  = unit{"first-pod-sec", "%.2f s", 1}
	rate   = unit{"pods/s", "%.0f", 1}
)

func (u unit) text(value float64) string { return fmt.Sprintf(u.format, value*u.scale) }

func tables(r *results) string {
	runs := func(benchmark string) int { return len(r.values[benchmark+"/scheduler=upstream "+cpu.name]) }
	return fmt.Sprintf("Measured on %s cores (%s). Each figure is the median of %d runs for choosing a node, and of %d otherwise.\n\n",
		r.cores, r.model, runs("Choose/work=live/nodes=5000"), runs("LiveProcess/work=live")) +
		strings.Join([]string{processTable(r), chooseTable(r), scaleTable(r)}, "\n")
}

func processTable(r *results) string {
	const live, packing, burst = "LiveProcess/work=live", "LiveProcess/work=live-load-packing", "Process/work=same-limits"
	var text strings.Builder
	text.WriteString("| The whole process | Plimsoll | Upstream | Ratio | Target |\n|---|--:|--:|--:|--:|\n")
	for _, row := range []struct {
		title, benchmark string
		// upstream is the benchmark to compare with, if it is another.
		upstream string
		unit     unit
		target   float64
	}{
		{"**live cluster: CPU per pod**", live, "", cpu, 0.25},
		{"live cluster: peak resident memory", live, "", memory, 0.5},
		{"live cluster, the load-packing sample: CPU per pod", packing, live, cpu, 0.4},
		{"live cluster, the load-packing sample: peak resident memory", packing, live, memory, 0.5},
		{"static cluster, a burst: CPU per pod", burst, "", cpu, 0.5},
		{"static cluster, a burst: peak resident memory", burst, "", memory, 0.5},
		{"static cluster, a burst: pods bound a second", burst, "", rate, 0},
		{"the same, each with its own defaults", "Process/work=own-defaults", "", rate, 0},
	} {
		ours, upstream := r.median(row.benchmark, "plimsoll", row.unit.name), r.median(cmp.Or(row.upstream, row.benchmark), "upstream", row.unit.name)
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", row.title, row.unit.text(ours), row.unit.text(upstream), against(ours/upstream, row.target))
	}
	return text.String()
}

func chooseTable(r *results) string {
	var text strings.Builder
	text.WriteString("| CPU to choose a node for | Nodes scored: Plimsoll, upstream | Plimsoll | Upstream | Ratio | Target | Ratio at 500 nodes |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, row := range []struct {
		title, scored string
		// upstreamWork is the work to compare with, if it is another.
		work, upstreamWork string
		target             float64
	}{
		{"the live cluster's pods", "all, adaptive", "live", "", 0},
		{"the same, with the load-packing sample", "all, adaptive", "live-load-packing", "live", 0},
		{"the live cluster's pods", "both adaptive", "live-adaptive", "live", 1.1},
		{"pods that differ in requests, image, labels and tolerations", "all, adaptive", "unique", "", 1.5},
		{"pods that differ in requests", "both adaptive", "unlike", "", 1.1},
		{"pods without an owner", "all, adaptive", "ownerless", "", 1},
		{"ReplicaSet pods, built-in spread defaults", "all, adaptive", "replicas", "", 0.25},
		{"ReplicaSet pods, a hard zone default", "all, all", "hard-zone", "", 0.2},
		{"ReplicaSet pods, the load-packing sample", "all, all", "load-packing", "", 0.2},
		{"pods with pod affinity", "both adaptive", "pod-affinity", "", 0.15},
		{"identical pods, which upstream batches", "both adaptive", "batched", "", 1.1},
	} {
		medians := func(nodes int) (ours, upstream float64) {
			const benchmark = "Choose/work=%s/nodes=%d"
			return r.median(fmt.Sprintf(benchmark, row.work, nodes), "plimsoll", cpu.name),
				r.median(fmt.Sprintf(benchmark, cmp.Or(row.upstreamWork, row.work), nodes), "upstream", cpu.name)
		}
		ours, upstream := medians(5000)
		smallOurs, smallUpstream := medians(500)
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %.2f |\n",
			row.title, row.scored, cpu.text(ours), cpu.text(upstream), against(ours/upstream, row.target), smallOurs/smallUpstream)
	}
	return text.String()
}

func scaleTable(r *results) string {
	var text strings.Builder
	text.WriteString("| Nodes of the live cluster | Running pods | Plimsoll's CPU to choose from all nodes | The same, for each 1,000 nodes | Time for the first pod |\n|--:|--:|--:|--:|--:|\n")
	for _, size := range []struct{ nodes, pods int }{{500, 2000}, {2000, 8000}, {5000, 20000}, {15000, 60000}, {5000, 150000}} {
		benchmark := fmt.Sprintf("Scale/nodes=%d/pods=%d", size.nodes, size.pods)
		ours, firstPod := r.median(benchmark, "plimsoll", cpu.name), r.median(benchmark, "plimsoll", first.name)
		fmt.Fprintf(&text, "| %d | %d | %s | %s | %s |\n",
			size.nodes, size.pods, cpu.text(ours), cpu.text(1000*ours/float64(size.nodes)), first.text(firstPod))
	}
	return text.String()
}

// against returns the cells for a ratio and its target, which is 0 if there is none.
func against(ratio, target float64) string {
	switch {
	case target == 0:
		return fmt.Sprintf("%.2f |", ratio)
	case ratio > target:
		return fmt.Sprintf("**%.2f** | ≤ %g, missed", ratio, target)
	}
	return fmt.Sprintf("**%.2f** | ≤ %g", ratio, target)
}
