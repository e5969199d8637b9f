// Report rewrites the tables of docs/performance.md from the output of the cost benchmarks.
//
//	go run ./scheduler/internal/bench/cost/report RESULTS docs/performance.md
package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	r := parse(string(output))
	text := tables(r)
	if len(r.missing) > 0 {
		return fmt.Errorf("%s has no result for %s; run all the cost benchmarks", resultsFile, r.missing[0])
	}
	return os.WriteFile(pageFile, slices.Concat(page[:at[3]], []byte(text), page[at[4]:]), 0o644)
}

// results has the values of each benchmark and unit, as in "Choose/work=unlike/nodes=500/scheduler=upstream cpu-sec/pod".
type results struct {
	values       map[string][]float64
	model, cores string
	missing      []string
}

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-(\d+))?\s+\d+\s+(.*)`)

func parse(output string) *results {
	r := &results{values: map[string][]float64{}, cores: "1"}
	for line := range strings.Lines(output) {
		if model, ok := strings.CutPrefix(line, "cpu: "); ok {
			r.model = strings.TrimSpace(model)
		}
		match := resultLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if match[2] != "" {
			r.cores = match[2]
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
