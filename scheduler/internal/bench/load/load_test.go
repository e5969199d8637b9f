// Package load_test compares ways to schedule on a simulated cluster whose usage varies over a week.
// The comparison is seeded and runs on simulated time, so its figures do not depend on the machine's speed.
package load_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

const seeds = 3

var (
	defaultScheduler = contender{name: "Default scheduler"}
	observed         = contender{name: "load-packing", sample: "load-packing.yaml"}
	declared         = contender{name: "load-packing, Declared", sample: observed.sample, args: `{"prediction": "Declared", "targetUtilization": 70, "targetMemoryUtilization": 80}`}

	rebalanced = contender{name: "load-packing, rebalancing", sample: observed.sample, rebalancing: &v1alpha1.Rebalancing{}}

	contenders = []contender{defaultScheduler, {name: "bin-packing", sample: "bin-packing.yaml"}, declared, observed, rebalanced}

	// The first is the headline, because most containers use less than half of what they request.
	scenarios = []scenario{{name: "RequestsTwiceUsage", requestRatio: 2}, {name: "RequestsNearUsage", requestRatio: 1}}
)

// BenchmarkLoadPacking prints a table for each scenario.
func BenchmarkLoadPacking(b *testing.B) {
	traces := loadTraces(b)
	for _, s := range scenarios {
		b.Run(s.name, func(b *testing.B) {
			var table strings.Builder
			var unmoved outcomes
			for _, c := range contenders {
				b.Run(c.name, func(b *testing.B) {
					var all outcomes
					for b.Loop() {
						all = simulateSeeds(b, c, workloads{scenario: s, traces: traces, nodes: 100, count: 140, duration: week})
					}
					table.WriteString(all.row(c.name))
					b.ReportMetric(all.mean(nodesOf)/all.mean(fewestNodesOf), "nodes/lower-bound")
					b.ReportMetric(0, "ns/op")
					for hour := range all[0].hourly { // For `make pictures`.
						b.ReportMetric(all.mean(func(o outcome) float64 { return o.hourly[hour] }), fmt.Sprintf("nodes-at-%dh", hour))
					}
					switch c {
					case observed:
						unmoved = all
					case rebalanced:
						reportRebalancing(b, all, unmoved)
					}
				})
			}
			fmt.Printf("\n%s, on %d traces\n\n%s%s\n", s.name, len(traces), tableHeader, &table)
		})
	}
}

// reportRebalancing gives the figures that have targets: 1.08, 0.6, 0.15 and 0.5.
func reportRebalancing(b *testing.B, all, unmoved outcomes) {
	b.ReportMetric(all.mean(func(o outcome) float64 { return o.firstDay })/all.mean(func(o outcome) float64 { return o.firstDayBound }), "day-1-nodes/lower-bound")
	b.ReportMetric(all.mean(func(o outcome) float64 { return o.firstEvictions }), "day-1-evictions/pod")
	b.ReportMetric(all.mean(func(o outcome) float64 { return o.laterEvictions }), "later-evictions/pod/day")
	if hot := func(o outcome) float64 { return o.hotMinutes }; unmoved != nil {
		b.ReportMetric(all.mean(hot)/unmoved.mean(hot), "hot-minutes/without")
	}
}

func TestRebalancingFreesNodesThatRolloutsLeaveInUse(t *testing.T) {
	w := workloads{scenario: scenarios[0], seed: 1, traces: generateTraces(), nodes: 30, count: 36, duration: 7 * time.Hour}
	ours, base := simulate(t, rebalanced, w), simulate(t, observed, w)
	if ours.nodes >= 0.9*base.nodes || ours.cpus < ours.fewestCPUs || ours.pendingMinutes > base.pendingMinutes {
		t.Errorf("rebalancing gave %+v, and the same profile without it %+v", ours, base)
	}
}

func TestLoadPackingFreesNodesWithoutOverloadingThem(t *testing.T) {
	w := workloads{scenario: scenarios[1], seed: 1, traces: generateTraces(), nodes: 40, count: 56, duration: 14 * time.Hour}
	ours := simulate(t, observed, w)
	if base := simulate(t, defaultScheduler, w); ours.nodes >= 0.9*base.nodes || ours.cpus < ours.fewestCPUs || ours.pendingMinutes > 0 {
		t.Errorf("Observed gave %+v, and the default scheduler %+v", ours, base)
	}
	// These need not be 0, because a workload without history can use several times its request.
	if base := simulate(t, contenders[1], w); ours.hotMinutes >= base.hotMinutes/10 || ours.fullMinutes >= base.fullMinutes/10 {
		t.Errorf("Observed gave %+v, and packing by requests %+v", ours, base)
	}
}

// outcomes has one for each seed.
type outcomes []outcome

func simulateSeeds(tb testing.TB, c contender, w workloads) (all outcomes) {
	for w.seed = 1; w.seed <= seeds; w.seed++ {
		all = append(all, simulate(tb, c, w))
	}
	return all
}

func nodesOf(o outcome) float64       { return o.nodes }
func fewestNodesOf(o outcome) float64 { return o.fewestNodes }

func (all outcomes) mean(of func(outcome) float64) (mean float64) {
	for _, o := range all {
		mean += of(o) / float64(len(all))
	}
	return mean
}

// cell gives the mean over the seeds, and the range if they differ.
func (all outcomes) cell(of func(outcome) float64) string {
	var values []float64
	for _, o := range all {
		values = append(values, math.Round(of(o)))
	}
	text := fmt.Sprintf("%.0f", all.mean(of))
	if low, high := slices.Min(values), slices.Max(values); low < high {
		text += fmt.Sprintf(" (%.0f–%.0f)", low, high)
	}
	return text
}

const tableHeader = "| Profile | Nodes after a day | Nodes on day 7 | Lower bound on nodes | CPUs on day 7 | Lower bound on CPUs | " +
	"Node-minutes above 80% CPU | Node-minutes above allocatable memory | Pod-minutes Pending |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n"

func (all outcomes) row(name string) string {
	return fmt.Sprintf("| %s | %.0f | %s | %.0f | %.0f | %.0f | %s | %s | %.0f |\n", name,
		all.mean(func(o outcome) float64 { return o.firstDay }),
		all.cell(nodesOf), all.mean(fewestNodesOf),
		all.mean(func(o outcome) float64 { return o.cpus }), all.mean(func(o outcome) float64 { return o.fewestCPUs }),
		all.cell(func(o outcome) float64 { return o.hotMinutes }),
		all.cell(func(o outcome) float64 { return o.fullMinutes }),
		all.mean(func(o outcome) float64 { return o.pendingMinutes }))
}
