package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	intree "k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/trim"
)

// Registry has the plugins that a binary adds to kube-scheduler's. It is never modified.
type Registry struct {
	builtIn []*Declaration
	// custom plugins come from a user's own main package, and declare nothing.
	custom frameworkruntime.Registry
}

// NewRegistry returns a registry of built-in plugins.
func NewRegistry(builtIn ...*Declaration) *Registry {
	return &Registry{builtIn: builtIn}
}

// WithCustom returns a copy of r that also has a custom plugin. It replaces a built-in plugin
// of that name, so that a custom binary keeps working when a release adds one.
func (r *Registry) WithCustom(name string, factory frameworkruntime.PluginFactory) (*Registry, error) {
	if name == "" || factory == nil {
		return nil, fmt.Errorf("plugin %q is incomplete; set both Name and New", name)
	}
	if intree.NewInTreeRegistry()[name] != nil || r.IsCustom(name) {
		return nil, fmt.Errorf("there is a plugin named %q already; choose another name", name)
	}
	extended := &Registry{
		builtIn: slices.DeleteFunc(slices.Clone(r.builtIn), func(d *Declaration) bool { return d.Name == name }),
		custom:  frameworkruntime.Registry{name: withNameCheck(name, factory)},
	}
	maps.Copy(extended.custom, r.custom)
	return extended, nil
}

// withNameCheck is needed because profiles use the registered name, but the framework weighs and lists a plugin by its Name method.
func withNameCheck(name string, factory frameworkruntime.PluginFactory) frameworkruntime.PluginFactory {
	return func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		plugin, err := factory(ctx, args, handle)
		if err == nil && plugin.Name() != name {
			return nil, fmt.Errorf("its Name method returns %q; pass it to app.Main under that name", plugin.Name())
		}
		return plugin, err
	}
}

// BuiltIn returns the declarations of the built-in plugins.
func (r *Registry) BuiltIn() []*Declaration {
	return slices.Clone(r.builtIn)
}

// Lookup returns the declaration of a built-in plugin, or nil.
func (r *Registry) Lookup(name string) *Declaration {
	for _, d := range r.builtIn {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// IsCustom reports whether name is a custom plugin's.
func (r *Registry) IsCustom(name string) bool {
	return r.custom[name] != nil
}

// Names returns the sorted names of the built-in and custom plugins.
func (r *Registry) Names() []string {
	names := slices.Collect(maps.Keys(r.custom))
	for _, d := range r.builtIn {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	return names
}

// Trimmer returns nil if objects must stay whole, because a custom plugin may read anything.
func (r *Registry) Trimmer() *trim.Trimmer {
	if len(r.custom) > 0 {
		return nil
	}
	return &trim.Trimmer{}
}

// Instance is a built-in plugin that a framework has built.
type Instance struct {
	Plugin fwk.Plugin
	Config
}

// Instances has the built-in plugins that a scheduler has built, by profile name and then by plugin name.
type Instances map[string]map[string]Instance

// Predictor returns a profile's Predictor, or nil.
func (i Instances) Predictor(profile string) Predictor {
	for _, instance := range i[profile] {
		if predictor, ok := instance.Plugin.(Predictor); ok {
			return predictor
		}
	}
	return nil
}

// Factories returns the out-of-tree registry for one scheduler. The framework calls only the factories of
// enabled plugins. Each factory records its plugin in the returned Instances, because the framework
// has no method that returns the instance of a score-only plugin.
func (r *Registry) Factories(opts load.Options) (frameworkruntime.Registry, Instances) {
	factories, instances, pollers := frameworkruntime.Registry{}, Instances{}, load.NewPollers(opts)
	maps.Copy(factories, r.custom)
	for _, d := range r.builtIn {
		factories[d.Name] = func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
			instance, err := d.New(ctx, args, Handle{Handle: handle, Usage: pollers})
			if err != nil {
				return nil, err
			}
			profile := handle.ProfileName()
			if instances[profile] == nil {
				instances[profile] = map[string]Instance{}
			}
			instances[profile][d.Name] = instance
			return instance.Plugin, nil
		}
	}
	return factories, instances
}

// New builds the plugin from its arguments in a decoded KubeSchedulerConfiguration.
func (d *Declaration) New(ctx context.Context, args runtime.Object, handle Handle) (Instance, error) {
	var raw []byte
	if unknown, ok := args.(*runtime.Unknown); !ok && args != nil {
		return Instance{}, fmt.Errorf("want the arguments as *runtime.Unknown, got %T", args)
	} else if unknown != nil {
		raw = unknown.Raw
	}
	config, errs := d.Configure(raw, field.NewPath("args"))
	if len(errs) > 0 {
		return Instance{}, errs.ToAggregate()
	}
	plugin, err := config.New(ctx, handle)
	return Instance{plugin, *config}, err
}
