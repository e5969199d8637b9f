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
	if err := template.Must(template.New("tables").Parse(tables)).Execute(&text, parse(string(output))); err != nil {
		return fmt.Errorf("%s: %w", resultsFile, err)
	}
	return os.WriteFile(pageFile, slices.Concat(page[:at[3]], text.Bytes(), page[at[4]:]), 0o644)
}

// results has the value of each benchmark and unit, as in "Choose/work=unique/scheduler=upstream cpu-sec/pod".
type results struct {
	values       map[string]float64
	Model, Cores string
}

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-(\d+))?\s+\d+\s+(.*)`)

func parse(output string) *results {
	r := &results{values: map[string]float64{}, Cores: "1"}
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
				r.values[match[1]+" "+pair[1]] = value
			}
		}
	}
	return r
}

var formats = map[string]func(float64) string{
	"cpu-sec/pod":    func(v float64) string { return fmt.Sprintf("%.1f ms", v*1000) },
	"peak-RSS-bytes": func(v float64) string { return fmt.Sprintf("%.0f MiB", v/(1<<20)) },
	"pods/s":         func(v float64) string { return fmt.Sprintf("%.0f", v) },
}

// Compare returns the cells for both schedulers' figures and their ratio. Upstream's is from the last benchmark that is named.
func (r *results) Compare(unit string, benchmarks ...string) (string, error) {
	ours, hasOurs := r.values[benchmarks[0]+"/scheduler=plimsoll "+unit]
	upstream, hasUpstream := r.values[benchmarks[len(benchmarks)-1]+"/scheduler=upstream "+unit]
	if !hasOurs || !hasUpstream {
		return "", fmt.Errorf("a result of %s is missing; run make performance", benchmarks)
	}
	return fmt.Sprintf("%s | %s | %.2f", formats[unit](ours), formats[unit](upstream), ours/upstream), nil
}
