package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

var samples = []string{"second-scheduler.yaml", "zone-spread.yaml", "load-packing.yaml"}

func (d *demo) applySamples(ctx context.Context) error {
	d.say("The first sample names a plugin that Kubernetes has removed, so it gets a warning.\n")
	for _, sample := range samples {
		file := filepath.Join("config", "samples", sample)
		manifest, err := os.ReadFile(filepath.Join(d.Root, file))
		if err != nil {
			return err
		}
		object := &v1alpha1.SchedulerProfile{}
		if err := yaml.Unmarshal(manifest, object); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		d.profiles = append(d.profiles, object)
		if err := d.kubectl("apply", "-f", file); err != nil {
			return err
		}
	}
	d.say("Waiting for the schedulers, and for them to see each node's load (about half a minute)\n")
	for _, object := range d.profiles {
		if err := d.Await(ctx, "profile "+object.Name, func(ctx context.Context) error { return d.checkSettled(ctx, object) }); err != nil {
			return err
		}
	}
	return nil
}

// checkSettled brings object up to date, and says why it is not Ready with all the metrics it needs.
func (d *demo) checkSettled(ctx context.Context, object *v1alpha1.SchedulerProfile) error {
	if err := d.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	conditions := object.Status.Conditions
	load := meta.FindStatusCondition(conditions, v1alpha1.ConditionLoadMetricsAvailable)
	if !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) || load != nil && load.Reason != v1alpha1.ReasonMetricsComplete {
		return fmt.Errorf("its conditions are %+v", conditions)
	}
	return nil
}

func (d *demo) showProfiles(context.Context) error { return d.kubectl("get", "schedulerprofiles") }

func (d *demo) showPluginOrder(context.Context) error {
	d.heading("The plugins that run, in order (status.effectivePlugins)")
	first := d.profiles[0]
	d.say("Every extension point of %s:\n", first.Name)
	var rows [][]string
	for _, point := range profile.Points(&first.Status.EffectivePlugins) {
		label := point.Name
		for plugins := range slices.Chunk(point.Plugins, 4) {
			rows = append(rows, []string{label, strings.Join(describe(plugins), ", ")})
			label = ""
		}
	}
	if err := d.table(rows); err != nil {
		return err
	}

	d.say("\nScoring, with weights, beside the default scheduler's:\n")
	stock, errs := profile.Resolve("stock", &v1alpha1.SchedulerProfileSpec{}, profile.Options{})
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	columns := [][]string{describe(stock.Plugins.Score)}
	for _, object := range d.profiles {
		columns = append(columns, describe(object.Status.EffectivePlugins.Score))
	}
	return d.table(append([][]string{d.schedulers()}, transpose(columns)...))
}

func describe(plugins []v1alpha1.EffectivePlugin) []string {
	var names []string
	for _, plugin := range plugins {
		if plugin.Weight != 0 {
			plugin.Name += fmt.Sprint(":", plugin.Weight)
		}
		names = append(names, plugin.Name)
	}
	return names
}

func transpose(columns [][]string) (rows [][]string) {
	for x, column := range columns {
		for y, cell := range column {
			if y == len(rows) {
				rows = append(rows, make([]string, len(columns)))
			}
			rows[y][x] = cell
		}
	}
	return rows
}
