// Package simulate measures "plimsoll simulate" on a cluster of the largest supported size.
package simulate

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	root = "../../.."

	nodes       = 5_000
	runningPods = 50_000
	namespaces  = 50
	deployments = 10
	replicas    = 100
)

// BenchmarkSimulate runs the whole command, from reading the snapshot to
// printing, for 1,000 pods on 5,000 nodes. It should take under a minute.
func BenchmarkSimulate(b *testing.B) {
	snapshot := writeSnapshot(b)
	for _, name := range []string{"bin-packing", "zone-spread"} {
		b.Run(name, func(b *testing.B) {
			workloads := writeWorkloads(b, name)
			for b.Loop() {
				cmd := simulateCommand(b, name, "-f", workloads, "--snapshot", snapshot)
				expectAllPlaced(b, cmd, runningPods, deployments*replicas)
				reportUsage(b, cmd)
			}
		})
	}
}

// BenchmarkRepack rebalances the same cluster, and loses its zones and nodes.
func BenchmarkRepack(b *testing.B) {
	snapshot := writeSnapshot(b)
	for b.Loop() {
		cmd := simulateCommand(b, "bin-packing", "--repack", "--snapshot", snapshot)
		var result struct{ Profile struct{ NodesInUse int } }
		output, err := cmd.Output()
		if err := errors.Join(err, json.Unmarshal(output, &result)); err != nil || result.Profile.NodesInUse > nodes*3/4 {
			b.Fatalf("got %d nodes in use and the error %v", result.Profile.NodesInUse, err)
		}
		reportUsage(b, cmd)
	}
}

func expectAllPlaced(b *testing.B, cmd *exec.Cmd, staying, placed int) {
	b.Helper()
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		b.Fatalf("%v: %s", err, exit.Stderr)
	} else if err != nil {
		b.Fatal(err)
	}
	var result struct {
		Cluster          struct{ Nodes, Pods int }
		Profile, Default struct{ Placed int }
	}
	if err := json.Unmarshal(output, &result); err != nil {
		b.Fatal(err)
	}
	if result.Cluster.Nodes != nodes || result.Cluster.Pods != staying || result.Profile.Placed != placed || result.Default.Placed != placed {
		b.Fatalf("placed %d and %d pods on a cluster of %+v", result.Profile.Placed, result.Default.Placed, result.Cluster)
	}
}

// writeSnapshot makes nodes of three sizes in three zones, unevenly and on average about half full.
func writeSnapshot(b *testing.B) string {
	b.Helper()
	type node struct {
		Name, Zone     string
		CPUs, MemoryGi int
	}
	type pod struct {
		Namespace, App, Node       string
		Number, MilliCPU, MemoryMi int
	}
	var cluster struct {
		Nodes []node
		Pods  []pod
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range nodes {
		cpus := 8 << random.IntN(3)
		cluster.Nodes = append(cluster.Nodes, node{fmt.Sprintf("node-%04d", i), fmt.Sprintf("eu-west-1%c", 'a'+i%3), cpus, 4 * cpus})
	}
	for i := range runningPods {
		app, host := i/25, cluster.Nodes[random.IntN(nodes)]
		cluster.Pods = append(cluster.Pods, pod{
			fmt.Sprint("team-", app%namespaces), fmt.Sprint("service-", app), host.Name,
			i, host.CPUs * (10 + random.IntN(70)), host.CPUs * (40 + random.IntN(280)),
		})
	}

	file, err := os.Create(filepath.Join(b.TempDir(), "snapshot.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	text := template.Must(template.ParseFiles(filepath.Join("testdata", "snapshot.tmpl")))
	if err := errors.Join(text.Execute(out, cluster), out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// writeWorkloads returns a folder of Deployments, each with pods of another size.
func writeWorkloads(b *testing.B, scheduler string) string {
	b.Helper()
	dir := b.TempDir()
	for i := range deployments {
		d := fixture.Deployment(fmt.Sprint("team-", i), fmt.Sprint("new-", i), scheduler, replicas,
			fixture.Request(corev1.ResourceCPU, fmt.Sprintf("%dm", 100+150*i)),
			fixture.Request(corev1.ResourceMemory, fmt.Sprintf("%dMi", 2048-128*i)))
		d.APIVersion, d.Kind = "apps/v1", "Deployment"
		text, err := yaml.Marshal(d)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, d.Name+".yaml"), text, 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

func simulateCommand(b *testing.B, sample string, args ...string) *exec.Cmd {
	return exec.CommandContext(b.Context(), filepath.Join(root, "bin", "plimsoll"),
		append([]string{"simulate", "-o", "json", "-f", filepath.Join(root, "config", "samples", sample+".yaml")}, args...)...)
}

// reportUsage is for a benchmark that runs its command once.
func reportUsage(b *testing.B, ended *exec.Cmd) {
	b.Helper()
	peakMiB := float64(ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	b.ReportMetric((ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()).Seconds(), "cpu-s/op")
	b.ReportMetric(peakMiB, "peak-MiB")
	b.ReportMetric(b.Elapsed().Seconds(), "s/op")
	b.ReportMetric(0, "ns/op")
}
