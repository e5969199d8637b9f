// Command demo estimates what a sample profile would save. It then applies sample profiles to a
// throwaway cluster, and shows where their schedulers and the default one put the same pods, and why.
// It ends by rebalancing pods that the default scheduler has placed.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
)

// demo is one run, with its cluster and its output.
type demo struct {
	*cluster.LocalCluster
	out      io.Writer
	profiles []*v1alpha1.SchedulerProfile
}

func main() {
	// The stand-in kubelet calls upstream code that logs each retry, as for a Secret that is not filled in yet.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted. The cluster is gone.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	d := &demo{out: out}
	d.heading("A throwaway cluster: a real control plane, and simulated nodes")
	if d.LocalCluster, err = cluster.Start(ctx, cluster.Options{Progress: out, Components: []string{"routing"}}); err != nil {
		return err
	}
	defer d.Stop()
	for _, step := range []func(context.Context) error{
		d.showEstimate, d.addNodes, d.StartMetricsServer, d.applySamples,
		d.showProfiles, d.showPluginOrder, d.showPlacement, d.showWhy, d.showRebalancing,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.say("\nThe cluster is gone now. For one that stays, run: make cluster-up")
	return nil
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *demo) heading(text string) { d.say("\n== %s\n", text) }

// kubectl shows a command and what it prints.
func (d *demo) kubectl(args ...string) error {
	output, err := d.Kubectl(args...)
	if err == nil {
		for i, arg := range args {
			if strings.Contains(arg, `"`) {
				args[i] = "'" + arg + "'"
			}
		}
		d.say("$ kubectl %s\n%s", strings.Join(args, " "), output)
	}
	return err
}

// table prints rows in aligned columns.
func (d *demo) table(rows [][]string) error {
	w := tabwriter.NewWriter(d.out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}
