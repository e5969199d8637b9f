// Package commands times what users call: the commands on files and on a cluster, the profile webhook, and the start of a profile.
// Each benchmark has a small and a large input.
package commands

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	plimsoll = "../../../bin/plimsoll"
	samples  = "../../../config/samples/"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// command is a run of a program, and what it must do.
type command struct {
	args  []string
	stdin io.Reader
	// prints is part of the output or of the errors.
	prints string
	status int
}

// cost is that of one run.
type cost struct {
	cpu     time.Duration
	peakMiB float64
}

// measure runs the command for as long as the benchmark asks, and reports its CPU time and peak memory.
func (c command) measure(b *testing.B) (mean cost) {
	b.Helper()
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), c.args[0], c.args[1:]...)
		cmd.Stdin = c.stdin
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !bytes.Contains(output, []byte(c.prints)) {
			b.Fatalf("got %v, want the status %d and %q in:\n%.2000s", err, c.status, c.prints, output)
		}
		mean.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		mean.peakMiB = max(mean.peakMiB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	mean.cpu /= time.Duration(b.N)
	b.ReportMetric(mean.cpu.Seconds(), "cpu-s/op")
	b.ReportMetric(mean.peakMiB, "peak-MiB")
	reportSeconds(b)
	return mean
}

func reportSeconds(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
}

// save writes a file with a header and count copies of an entry, in each of which $i is its number.
func save(b *testing.B, header, entry string, count int) string {
	b.Helper()
	text := []byte(header)
	for i := range count {
		text = append(text, strings.ReplaceAll(entry, "$i", fmt.Sprint(i))...)
	}
	path := filepath.Join(b.TempDir(), "input.yaml")
	must(b, os.WriteFile(path, text, 0o600))
	return path
}

const (
	profileHeader = "apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\n"
	profileSpec   = `spec:
  plugins: {score: {enabled: [{name: TargetLoadPacking, weight: 3}]}}
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 60}}]
  topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]}
  rebalancing: {}
`
	configurationHeader = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles:\n"
	configurationEntry  = "- schedulerName: profile-$i\n  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]\n"
)

// BenchmarkFileCommands runs the commands that read profiles.
func BenchmarkFileCommands(b *testing.B) {
	for _, count := range []int{1, 100} {
		profiles := save(b, "", "---\n"+profileHeader+"metadata: {name: profile-$i}\n"+profileSpec, count)
		configuration, last := save(b, configurationHeader, configurationEntry, count), fmt.Sprint("profile-", count-1)
		for _, run := range []struct{ name, file, prints string }{
			{"validate", profiles, fmt.Sprint("Valid: ", count)}, {"explain", profiles, last}, {"render", profiles, last}, {"import", configuration, last},
		} {
			b.Run(fmt.Sprintf("%s/profiles=%d", run.name, count), func(b *testing.B) {
				command{args: []string{plimsoll, run.name, "-f", run.file}, prints: run.prints}.measure(b)
			})
		}
	}
	b.Run("validate/errors=10000", func(b *testing.B) {
		mistaken := save(b, profileHeader+"metadata: {name: a}\nspec:\n  plugins:\n    score:\n      enabled:\n", "      - name: Plugin$i\n", 10_000)
		command{args: []string{plimsoll, "validate", "-f", mistaken}, prints: "9900 more", status: 1}.measure(b)
	})
}
