package load_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	day = 24 * time.Hour
	// traceStep is the time between two lines of a trace.
	traceStep   = 5 * time.Minute
	stepsPerDay = int(day / traceStep)
)

// trace is one workload's usage over whole days, as multiples of its mean. It starts again after its last day.
type trace []load.Amounts

func (t trace) at(elapsed time.Duration) load.Amounts {
	return t[int(elapsed/traceStep)%len(t)]
}

// fromDay lets workloads share a trace without having their spikes together.
func (t trace) fromDay(days int) trace {
	first := days * stepsPerDay % len(t)
	return slices.Concat(t[first:], t[:first])
}

func (t trace) normalize() {
	var sum load.Amounts
	for _, point := range t {
		sum = sum.Plus(point)
	}
	mean := sum.DividedBy(float64(len(t)))
	for i := range t {
		for _, r := range load.Resources {
			t[i][r] /= mean[r]
		}
	}
}

// loadTraces reads the folder that LOAD_TRACES names. Without one, it generates traces.
func loadTraces(tb testing.TB) []trace {
	folder := os.Getenv("LOAD_TRACES")
	if folder == "" {
		return generateTraces()
	}
	files, err := filepath.Glob(filepath.Join(folder, "vm_*"))
	must(tb, err)
	days := map[string][]load.Amounts{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(tb, err)
		if days[file], err = parseDay(string(content)); err != nil {
			tb.Fatalf("%s: %v", file, err)
		}
	}
	var traces []trace
	for _, file := range files {
		if days[otherDay(file, -1)] != nil {
			continue // It is part of an earlier day's trace.
		}
		var t trace
		for ; days[file] != nil; file = otherDay(file, 1) {
			t = append(t, days[file]...)
		}
		if len(t) > stepsPerDay {
			t.normalize()
			traces = append(traces, t)
		}
	}
	if len(traces) == 0 {
		tb.Fatalf("LOAD_TRACES: %s has no two consecutive days of one job; give the absolute path of a folder of files named vm_JOB_DAY", folder)
	}
	return traces
}

// otherDay turns vm_JOB_1 into vm_JOB_2, for an offset of 1.
func otherDay(file string, offset int) string {
	job := strings.TrimRight(file, "0123456789")
	number, _ := strconv.Atoi(file[len(job):])
	return job + strconv.Itoa(number+offset)
}

// parseDay reads a line for each traceStep, with a percentage of CPU and one of memory.
func parseDay(text string) ([]load.Amounts, error) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) != stepsPerDay {
		return nil, fmt.Errorf("has %d lines, want %d: one for every %s of a day", len(lines), stepsPerDay, traceStep)
	}
	points, highest := make([]load.Amounts, stepsPerDay), load.Amounts{}
	for i, line := range lines {
		if _, err := fmt.Sscan(line, &points[i][load.CPU], &points[i][load.Memory]); err != nil {
			return nil, fmt.Errorf("line %d: want a percentage of CPU and one of memory: %w", i+1, err)
		}
		highest = highest.Max(points[i])
	}
	if slices.Contains(highest[:], 0) {
		return nil, fmt.Errorf("all %d lines are 0 for a resource; remove the file", stepsPerDay)
	}
	return points, nil
}

// generateTraces gives CPU a daily cycle that most workloads share, noise, and rare spikes. Memory drifts slowly.
func generateTraces() []trace {
	random := rand.New(rand.NewPCG(0, 0))
	traces := make([]trace, 200)
	for i := range traces {
		var noise, spike, drift float64
		t := make(trace, week/traceStep)
		amplitude, phase := 0.4*random.Float64(), 0.6*random.NormFloat64()
		for step := range t {
			noise = 0.8*noise + 0.05*random.NormFloat64()
			drift = 0.98*drift + 0.01*random.NormFloat64()
			if spike *= 0.7; random.IntN(stepsPerDay) == 0 {
				spike = random.Float64()
			}
			cycle := math.Sin(2*math.Pi*float64(step)/float64(stepsPerDay) + phase)
			t[step] = load.Amounts{load.CPU: (1+amplitude*cycle)*math.Exp(noise) + spike, load.Memory: math.Exp(drift)}
		}
		t.normalize()
		traces[i] = t
	}
	return traces
}

func TestLoadTracesJoinsConsecutiveDays(t *testing.T) {
	folder := t.TempDir()
	for name, line := range map[string]string{"vm_7_9": "10 4\r\n", "vm_7_10": "30 4\n", "vm_8_1": "1 1\n"} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.Repeat(line, stepsPerDay)), 0o600))
	}
	t.Setenv("LOAD_TRACES", folder)
	var got []load.Amounts
	for _, joined := range loadTraces(t) {
		got = append(got, joined.at(0), joined.at(day))
	}
	if diff := cmp.Diff([]load.Amounts{{0.5, 1}, {1.5, 1}}, got); diff != "" {
		t.Errorf("the first points of each day differ (-want +got):\n%s", diff)
	}
}

func TestParseDayExplainsErrors(t *testing.T) {
	valid := strings.Repeat("10 4\n30 4\n", stepsPerDay/2)
	for text, want := range map[string]string{
		valid + "1 1\n":                         "has 289 lines",
		strings.Replace(valid, "30 4", "30", 1): "line 2:",
		strings.Repeat("0 4\n", stepsPerDay):    "are 0",
	} {
		if _, err := parseDay(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
