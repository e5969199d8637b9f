// Report rewrites the tables of docs/reference/performance.md from the output of the cost benchmarks.
//
//	go run ./scheduler/internal/bench/cost/report RESULTS docs/reference/performance.md
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: report RESULTS PAGE")
		os.Exit(2)
	}
	if err := rewrite(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

//go:embed tables.md.tmpl
var tables string

var generated = regexp.MustCompile(`(?s)(<!-- make performance -->\n).*(<!-- end -->)`)

func rewrite(resultsFile, pageFile string) error {
	output, err := os.ReadFile(resultsFile)
	if err != nil {
		return err
	}
	page, err := os.ReadFile(pageFile)
	if err != nil {
		return err
	}
	at := generated.FindSubmatchIndex(page)
	if at == nil {
		return fmt.Errorf("%s has no part that matches %s", pageFile, generated)
	}
	var text bytes.Buffer
	r := parse(string(output))
	if err := template.Must(template.New("tables").Parse(tables)).Execute(&text, r); err != nil {
		return err
	}
	if len(r.missing) > 0 {
		return fmt.Errorf("%s has no result for %s; run all the cost benchmarks", resultsFile, r.missing[0])
	}
	return os.WriteFile(pageFile, slices.Concat(page[:at[3]], text.Bytes(), page[at[4]:]), 0o644)
}

// results has the values of each benchmark and unit, as in "Choose/work=unlike/nodes=500/scheduler=upstream cpu-sec/pod".
type results struct {
	values       map[string][]float64
	Model, Cores string
	missing      []string
}

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-(\d+))?\s+\d+\s+(.*)`)

func parse(output string) *results {
	r := &results{values: map[string][]float64{}, Cores: "1"}
	for line := range strings.Lines(output) {
		if model, ok := strings.CutPrefix(line, "cpu: "); ok {
			r.Model = strings.TrimSpace(model)
		}
		match := resultLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if match[2] != "" {
			r.Cores = match[2]
		}
		for pair := range slices.Chunk(strings.Fields(match[3]), 2) {
			if value, err := strconv.ParseFloat(pair[0], 64); err == nil && len(pair) == 2 {
				key := match[1] + " " + pair[1]
				r.values[key] = append(r.values[key], value)
			}
		}
	}
	return r
}

func (r *results) median(benchmark, scheduler, unit string) float64 {
	key := benchmark + "/scheduler=" + scheduler + " " + unit
	sorted := slices.Sorted(slices.Values(r.values[key]))
	if len(sorted) == 0 {
		r.missing = append(r.missing, key)
		return 1
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

const cpu = "cpu-sec/pod"

var formats = map[string]func(float64) string{
	cpu:              func(v float64) string { return fmt.Sprintf("%.1f ms", v*1000) },
	"peak-RSS-bytes": func(v float64) string { return fmt.Sprintf("%.0f MiB", v/(1<<20)) },
	"pods/s":         func(v float64) string { return fmt.Sprintf("%.0f", v) },
}

// Runs counts a benchmark's results.
func (r *results) Runs(benchmark string) int {
	return len(r.values[benchmark+"/scheduler=upstream "+cpu])
}

// Compare returns the cells for both schedulers' figures, their ratio and its target, which is 0 if there is none.
func (r *results) Compare(unit, benchmark, upstreamBenchmark string, target float64) string {
	ours, upstream := r.median(benchmark, "plimsoll", unit), r.median(upstreamBenchmark, "upstream", unit)
	figures, ratio := formats[unit](ours)+" | "+formats[unit](upstream), ours/upstream
	switch {
	case target == 0:
		return fmt.Sprintf("%s | %.2f |", figures, ratio)
	case ratio > target:
		return fmt.Sprintf("%s | **%.2f** | ≤ %g, missed", figures, ratio, target)
	}
	return fmt.Sprintf("%s | **%.2f** | ≤ %g", figures, ratio, target)
}

// Choose compares the CPU to choose among 5,000 nodes, and adds the ratio at 500.
func (r *results) Choose(work, upstreamWork string, target float64) string {
	ours, upstream := "Choose/work="+work, "Choose/work="+upstreamWork
	return fmt.Sprintf("%s | %.2f", r.Compare(cpu, ours+"/nodes=5000", upstream+"/nodes=5000", target),
		r.median(ours+"/nodes=500", "plimsoll", cpu)/r.median(upstream+"/nodes=500", "upstream", cpu))
}

// Scale returns the cells for one size of cluster.
func (r *results) Scale(nodes, pods int) string {
	benchmark := fmt.Sprintf("Scale/nodes=%d/pods=%d", nodes, pods)
	used := r.median(benchmark, "plimsoll", cpu)
	return fmt.Sprintf("%d | %d | %s | %s | %.2f s", nodes, pods, formats[cpu](used), formats[cpu](1000*used/float64(nodes)), r.median(benchmark, "plimsoll", "first-pod-sec"))
}
