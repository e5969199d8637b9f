// Package targetloadpacking is a scheduler plugin that fills nodes up to a target of
// CPU and memory usage, and spreads once they are there.
package targetloadpacking

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "TargetLoadPacking"

// Declaration describes the plugin. Its two extension points work independently.
var Declaration = &plugin.Declaration{
	Name:            Name,
	ReservedName:    true,
	ExtensionPoints: []string{plugin.Filter, plugin.Score},
	ArgumentPoints: []plugin.ArgumentPoint{
		{Path: []string{targetArgument[load.CPU]}, ExtensionPoint: plugin.Score},
		{Path: []string{targetArgument[load.Memory]}, ExtensionPoint: plugin.Score},
	},
	Inputs:           plugin.Inputs{Scope: plugin.ScopeNodeUsage, Workload: true, PodLabels: []string{appsv1.DefaultDeploymentUniqueLabelKey, rolloutHashLabel, appsv1.StatefulSetPodNameLabel}},
	Configure:        configure,
	ImportArgs:       plugin.ImportUsageArgs,
	OriginalDefaults: plugin.RawArgs{"prediction": []byte(`"Declared"`), targetArgument[load.Memory]: []byte("0")},
}

func configure(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
	args, errs := ParseArgs(raw, at)
	if len(errs) > 0 {
		return nil, errs
	}
	var filters []*field.Path
	for _, r := range load.Resources {
		if args.maxUtilization[r] > 0 {
			filters = append(filters, at.Child(maxArgument[r]))
		}
	}
	var inputs *plugin.Inputs
	if !args.observed() {
		inputs = &plugin.Inputs{Scope: plugin.ScopeNodeUsage}
	}
	address, addressPath := args.Usage.Address(at)
	return &plugin.Config{
		New: func(ctx context.Context, handle plugin.Handle) (fwk.Plugin, error) {
			return newPacker(ctx, args, handle), nil
		},
		Validate: func(runsAt plugin.RunsAt) (errs field.ErrorList) {
			for _, path := range filters {
				if !runsAt(plugin.Filter) {
					errs = append(errs, field.Forbidden(path, "this maximum would have no effect, because "+Name+" does not run at filter; enable the plugin under spec.plugins.multiPoint"))
				}
			}
			return errs
		},
		NoEffect: func(runsAt plugin.RunsAt) string {
			if !args.Filters() && !runsAt(plugin.Score) {
				return Name + " does not score, and filters only with maxUtilization or maxMemoryUtilization; set one of those arguments, or enable the plugin at score"
			}
			return ""
		},
		Inputs:        inputs,
		Strategy:      plugin.Packs,
		HasLoadTarget: true,
		Warnings:      args.Usage.Warnings(at),
		Filters:       filters,
		Addresses:     []plugin.Setting{{Value: address, Path: addressPath}},
		Secrets:       args.Usage.SecretRefs(),
		Usage:         &args.Usage,
	}, nil
}
