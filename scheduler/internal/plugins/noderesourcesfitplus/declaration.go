// Package noderesourcesfitplus is a score plugin with a strategy for each resource, so that a profile
// can pack GPUs and spread CPU. Its name and arguments are those of Koordinator's plugin.
package noderesourcesfitplus

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "NodeResourcesFitPlus"

// Declaration describes the plugin. Score works with or without PreScore.
var Declaration = &plugin.Declaration{
	Name:            Name,
	ExtensionPoints: []string{plugin.PreScore, plugin.Score},
	Configure:       configure,
	ImportArgs:      importArgs,
}

type args struct {
	metav1.TypeMeta `json:",inline"`

	Resources map[corev1.ResourceName]resourceArgs `json:"resources"`
}

type resourceArgs struct {
	Type   config.ScoringStrategyType `json:"type"`
	Weight *int32                     `json:"weight"`
}

func (a *args) resourceNames() []corev1.ResourceName {
	return slices.Sorted(maps.Keys(a.Resources))
}

// Validate implements plugin.Args.
func (a *args) Validate(at *field.Path) field.ErrorList {
	at = at.Child("resources")
	if len(a.Resources) == 0 {
		return field.ErrorList{field.Required(at, "list each resource to score, such as nvidia.com/gpu: {type: MostAllocated, weight: 1}")}
	}
	var errs field.ErrorList
	for _, name := range a.resourceNames() {
		resource, at := a.Resources[name], at.Child(string(name))
		errs = append(errs, plugin.ValidateResourceName(name, at)...)
		switch resource.Type {
		case config.MostAllocated, config.LeastAllocated:
		case "":
			errs = append(errs, field.Required(at.Child("type"), "use MostAllocated to pack the resource, or LeastAllocated to spread it"))
		default:
			errs = append(errs, field.NotSupported(at.Child("type"), string(resource.Type), []config.ScoringStrategyType{config.MostAllocated, config.LeastAllocated}))
		}
		// Koordinator reads a missing weight as 0 and NodeResourcesFit as 1, so neither default is safe.
		if resource.Weight == nil {
			errs = append(errs, field.Required(at.Child("weight"), "use 1 or more"))
		} else if *resource.Weight < 1 {
			errs = append(errs, field.Invalid(at.Child("weight"), *resource.Weight, "use 1 or more; to stop scoring the resource, remove it"))
		}
	}
	return errs
}

func configure(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
	a := &args{}
	if errs := plugin.DecodeArgs(Name, raw, a, at); len(errs) > 0 {
		return nil, errs
	}
	c := &plugin.Config{
		New:          func(ctx context.Context, handle plugin.Handle) (fwk.Plugin, error) { return newFitPlus(ctx, a, handle) },
		WithoutScore: plugin.OnlyScores(Name),
		Strategies:   plugin.Strategies{},
	}
	for _, name := range a.resourceNames() {
		c.Resources = append(c.Resources, plugin.Setting{Value: string(name), Path: at.Child("resources", string(name))})
		c.Strategies[name] = plugin.Spreads
		if a.Resources[name].Type == config.MostAllocated {
			c.Strategies[name] = plugin.Packs
		}
	}
	return c, nil
}

// importArgs drops a kind of ResourceTypesArgs or NodeResourcesFitPlus. Koordinator's manuals
// use both, but validation accepts only NodeResourcesFitPlusArgs.
func importArgs(args plugin.RawArgs, importer plugin.Importer) {
	if kind := args.Text("kind"); kind == "ResourceTypesArgs" || kind == Name {
		delete(args, "apiVersion")
		delete(args, "kind")
		importer.Note("kind", "dropped with the apiVersion; the plugin's name implies both")
	}
}
