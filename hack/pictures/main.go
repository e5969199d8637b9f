// Pictures draws the manual's charts from the output of benchmarks.
//
//	pictures FOLDER RESULTS...
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: pictures FOLDER RESULTS...")
	}
	if err := draw(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// draw writes no picture unless the files have the results for all of them.
func draw(folder string, files []string) error {
	r, err := readResults(files)
	if err != nil {
		return err
	}
	pictures := map[string]picture{"nodes-in-use.svg": nodesInUse(r), "cpu-per-pod.svg": cpuPerPod(r)}
	if len(r.missing) > 0 {
		return fmt.Errorf("%q have no result for Benchmark%s; run that benchmark, and add its output", files, r.missing[0])
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for name, p := range pictures {
		var text bytes.Buffer
		if err := svg.Execute(&text, p); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name), text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func nodesInUse(r *results) picture {
	day := func(title, scenario string) chart {
		c := chart{Title: title, XLabel: "Hours after the switch from the default scheduler", XMax: 24, XStep: 6}
		for i, contender := range []string{"load-packing", "load-packing,_rebalancing"} {
			for hour := range 25 {
				c.Lines[i] = append(c.Lines[i], point{float64(hour), r.mean("LoadPacking/"+scenario+"/"+contender, fmt.Sprintf("nodes-at-%dh", hour))})
			}
		}
		return c
	}
	return picture{
		Title:  "Nodes in use",
		Legend: [2]string{"load-packing", "load-packing with rebalancing"},
		Charts: []chart{day("Pods request twice what they use", "RequestsTwiceUsage"), day("Pods request about what they use", "RequestsNearUsage")},
	}
}

func cpuPerPod(r *results) picture {
	c := chart{XLabel: "Nodes, with four running pods on each", XMax: 15000, XStep: 2500}
	for i, scheduler := range []string{"upstream", "plimsoll"} {
		for _, nodes := range []int{500, 2000, 5000, 15000} {
			seconds := r.mean(fmt.Sprintf("Scale/nodes=%d/pods=%d/scheduler=%s", nodes, 4*nodes, scheduler), "cpu-sec/pod")
			c.Lines[i] = append(c.Lines[i], point{float64(nodes), 1000 * seconds})
		}
	}
	return picture{
		Title:  "CPU to choose a pod's node, in milliseconds",
		Legend: [2]string{"kube-scheduler, scoring a sample of the nodes", "Plimsoll, scoring every node"},
		Charts: []chart{c},
	}
}
