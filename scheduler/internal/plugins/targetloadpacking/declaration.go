// Package targetloadpacking is a scheduler plugin that fills nodes up to a target of
// CPU and memory usage, and spreads once they are there.
package targetloadpacking

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "TargetLoadPacking"

// Declaration describes the plugin. Its two extension points work independently.
var Declaration = &plugin.Declaration{
	Name:            Name,
	ExtensionPoints: []string{plugin.Filter, plugin.Score},
	ArgumentPoints: []plugin.ArgumentPoint{
		{Path: []string{targetArgument[load.CPU]}, ExtensionPoint: plugin.Score},
		{Path: []string{targetArgument[load.Memory]}, ExtensionPoint: plugin.Score},
	},
	Configure:        configure,
	ImportArgs:       plugin.ImportUsageArgs,
	OriginalDefaults: plugin.RawArgs{"prediction": []byte(`"Declared"`), targetArgument[load.Memory]: []byte("0")},
}

func configure(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
	args, errs := ParseArgs(raw, at)
	if len(errs) > 0 {
		return nil, errs
	}
	config := &plugin.Config{
		New: func(ctx context.Context, handle plugin.Handle) (fwk.Plugin, error) {
			return newPacker(ctx, args, handle), nil
		},
		Strategies:    plugin.Strategies{corev1.ResourceCPU: plugin.Packs, corev1.ResourceMemory: plugin.Packs},
		HasLoadTarget: true,
		Usage:         &args.Usage,
	}
	for _, r := range load.Resources {
		if args.maxUtilization[r] > 0 {
			config.Maximums = append(config.Maximums, at.Child(maxArgument[r]))
		}
	}
	if !args.Filters() {
		config.WithoutScore = Name + " does not score, and filters only with maxUtilization or maxMemoryUtilization; set one of those arguments, or enable the plugin at score"
	}
	if args.observed() {
		config.Inputs = plugin.Inputs{Workload: true, PodLabels: []string{appsv1.DefaultDeploymentUniqueLabelKey, workload.RolloutHashLabel, appsv1.StatefulSetPodNameLabel}}
	}
	return config, nil
}
