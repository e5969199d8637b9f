package commands

import (
	"flag"
	"fmt"
	"io"
	"os/exec"
	"testing"
)

const (
	largestCluster = 5000
	maxPeakMiB     = 3 << 10
	// maxGrowth is for five times the cluster. It leaves a linear cost some room for the memory's slower access.
	maxGrowth = 6.5
)

var snapshotNodes = flag.Int("nodes", 1000, "size of the larger snapshot of BenchmarkSnapshot")

func atMost(b *testing.B, target, got float64, unit string) {
	b.Helper()
	if b.ReportMetric(got, unit); got > target {
		b.Errorf("%s is %.2f; the target is %g", unit, got, target)
	}
}

func simulate(args ...string) []string {
	return append([]string{plimsoll, "simulate", "-f", samples + "bin-packing.yaml"}, args...)
}

// BenchmarkSnapshot sets simulate's CPU time beside what jq takes to parse the same snapshot as JSON.
func BenchmarkSnapshot(b *testing.B) {
	var smallerRepack cost
	for _, nodes := range []int{*snapshotNodes / 5, *snapshotNodes} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			json, yaml := saveSnapshot(b, "json", nodes), saveSnapshot(b, "yaml", nodes)
			var jq cost
			b.Run("jq", func(b *testing.B) {
				if _, err := exec.LookPath("jq"); err != nil {
					b.Skip("jq is not installed, so nothing is compared with it")
				}
				jq = command{args: []string{"jq", "empty", json}}.measure(b)
			})
			compare := func(b *testing.B, target float64, used cost) {
				// Starting the program is a large part of the smaller runs.
				if jq.cpu > 0 && nodes == *snapshotNodes {
					atMost(b, target, float64(used.cpu)/float64(jq.cpu), "cpu-ratio-to-jq")
				}
			}
			// With nothing to place, simulate stops once it has read the snapshot.
			read := func(b *testing.B, snapshot string) cost {
				return command{args: simulate("--snapshot", snapshot), prints: "no workload to place", status: 1}.measure(b)
			}
			b.Run("read-json", func(b *testing.B) { compare(b, 0.5, read(b, json)) })
			b.Run("read-yaml", func(b *testing.B) { compare(b, 1.5, read(b, yaml)) })
			b.Run("repack", func(b *testing.B) {
				used := command{args: simulate("--snapshot", json, "--repack"), prints: "nodes would be freed"}.measure(b)
				if smallerRepack.cpu > 0 {
					atMost(b, maxGrowth, float64(used.cpu)/float64(smallerRepack.cpu), "growth")
				}
				smallerRepack = used
				compare(b, 2, used)
			})
		})
	}
}

const deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: new-$i}
spec:
  replicas: 100
  selector: {matchLabels: {app: new-$i}}
  template:
    metadata: {labels: {app: new-$i}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 1$i0m, memory: 1Gi}}}]}
`

// BenchmarkLargestCluster places 1,000 pods on the largest cluster that Kubernetes supports. Its snapshot of over 3 GB comes through a pipe.
func BenchmarkLargestCluster(b *testing.B) {
	snapshot, pipe := io.Pipe()
	defer func() { _ = snapshot.Close() }()
	go func() { pipe.CloseWithError(formats["json"].write(pipe, generate(largestCluster))) }()
	used := command{
		args: simulate("--snapshot", "-", "-f", save(b, "", deployment, 10)), stdin: snapshot,
		prints: fmt.Sprintf("1000 new pods for a cluster of %d nodes and %d pods", largestCluster, largestCluster*podsPerNode),
	}.measure(b)
	atMost(b, maxPeakMiB, used.peakMiB, "peak-MiB")
}
