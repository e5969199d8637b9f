package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// output has the form of the benchmarks' results. Its values make the expected coordinates plain.
func output() string {
	var text strings.Builder
	for _, nodes := range []int{500, 2000, 5000, 15000} {
		for scheduler, seconds := range map[string]float64{"upstream": 0.01, "plimsoll": 0.005} {
			fmt.Fprintf(&text, "BenchmarkScale/nodes=%d/pods=%d/scheduler=%s-2 \t 1 \t %g cpu-sec/pod\n", nodes, 4*nodes, scheduler, seconds)
		}
	}
	for _, scenario := range []string{"RequestsTwiceUsage", "RequestsNearUsage"} {
		for _, contender := range []string{"load-packing", "load-packing,_rebalancing"} {
			fmt.Fprintf(&text, "\n| a table |\nBenchmarkLoadPacking/%s/%s \t 1", scenario, contender)
			for hour := range 25 {
				fmt.Fprintf(&text, "\t %d nodes-at-%dh", 100-hour, hour)
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

func drawFrom(t *testing.T, results string) (folder string, _ error) {
	t.Helper()
	folder = t.TempDir()
	file := filepath.Join(folder, "results.txt")
	if err := os.WriteFile(file, []byte(results), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder, draw(folder, []string{file})
}

func TestLinesAreToScale(t *testing.T) {
	folder, err := drawFrom(t, output())
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(folder, "cpu-per-pod.svg"))
	if err != nil {
		t.Fatal(err)
	}
	type polyline struct {
		Points string `xml:"points,attr"`
	}
	var drawn struct {
		Lines []polyline `xml:"g>polyline"`
	}
	if err := xml.Unmarshal(text, &drawn); err != nil {
		t.Fatal(err)
	}
	if want := []polyline{{"22,-220 89,-220 223,-220 670,-220 "}, {"22,-110 89,-110 223,-110 670,-110 "}}; !slices.Equal(drawn.Lines, want) {
		t.Errorf("got the lines %q, want %q", drawn.Lines, want)
	}
}

func TestAMissingResultDrawsNothing(t *testing.T) {
	folder, err := drawFrom(t, strings.Replace(output(), "nodes=5000/pods=20000/scheduler=upstream", "other", 1))
	if want := "no result for BenchmarkScale/nodes=5000/pods=20000/scheduler=upstream"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
	if drawn, _ := filepath.Glob(filepath.Join(folder, "*.svg")); len(drawn) > 0 {
		t.Errorf("drew %v", drawn)
	}
}
