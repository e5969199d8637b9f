package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"plimsoll.dev/plimsoll/internal/placement"
)

func (d *demo) showEstimate(ctx context.Context) error {
	d.heading("Before anything is applied: what a profile would save")
	d.say("This reads a saved example cluster. Without the last two flags it reads your own.\n")
	output, err := d.plimsoll(ctx, "simulate", "--repack", "-f", "config/samples/load-packing.yaml",
		"--snapshot", "docs/examples/repack/snapshot.yaml", "--node-metrics", "docs/examples/repack/metrics.yaml")
	summary, _, _ := strings.Cut(output, "\n\nREQUESTS FAR ABOVE USAGE")
	d.say("%s\n…", summary)
	return err
}

// showWhy explains one of the pods that the last scheduler has placed.
func (d *demo) showWhy(ctx context.Context) error {
	d.heading("Why one of them is where it is")
	pods, err := d.awaitPods(ctx, replicas)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		record, err := placement.Decode(pod.Annotations[placement.Annotation])
		if err != nil {
			return fmt.Errorf("pod %s: %w", pod.Name, err)
		}
		if record.Method == placement.Scored && record.Tied == 0 {
			output, err := d.plimsoll(ctx, "why", pod.Name)
			d.say("%s", strings.TrimSpace(output))
			return err
		}
	}
	return errors.New("no pod's node was chosen by its score")
}

// plimsoll shows a command line, runs it against the demo's cluster, and returns what it printed.
func (d *demo) plimsoll(ctx context.Context, args ...string) (string, error) {
	d.say("$ plimsoll %s", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, d.Program("plimsoll"), args...)
	cmd.Dir = d.Root
	cmd.Env = []string{"KUBECONFIG=" + d.Kubeconfig}
	output, err := cmd.CombinedOutput()
	return string(output), err
}
