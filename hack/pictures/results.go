package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// results has the values of every run of each benchmark.
type results struct {
	values map[measure][]float64
	// missing lists what was asked for and not found.
	missing []string
}

type measure struct{ benchmark, unit string }

// resultLine captures a benchmark's name without its GOMAXPROCS, and then its pairs of a value and a unit.
var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?[ \t]+\d+[ \t]+(.*)`)

func readResults(files []string) (*results, error) {
	r := &results{values: map[measure][]float64{}}
	for _, file := range files {
		output, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, line := range resultLine.FindAllStringSubmatch(string(output), -1) {
			for pair := range slices.Chunk(strings.Fields(line[2]), 2) {
				if value, err := strconv.ParseFloat(pair[0], 64); err == nil && len(pair) == 2 {
					key := measure{line[1], pair[1]}
					r.values[key] = append(r.values[key], value)
				}
			}
		}
	}
	return r, nil
}

func (r *results) mean(benchmark, unit string) (mean float64) {
	values := r.values[measure{benchmark, unit}]
	if len(values) == 0 {
		r.missing = append(r.missing, benchmark+" in "+unit)
	}
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}
