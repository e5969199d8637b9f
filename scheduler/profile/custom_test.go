package profile

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

type sorter struct{ queuesort.PrioritySort }

func (*sorter) Name() string { return "Sorter" }

const sortsAlone = "plugins: {queueSort: {enabled: [{name: Sorter}], disabled: [{name: PrioritySort}]}}"

func withSorter(t *testing.T, registry *Registry, factory frameworkruntime.PluginFactory) Options {
	t.Helper()
	registry, err := registry.WithCustom("Sorter", factory)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Registry: registry}
}

func wantOneError(t *testing.T, errs field.ErrorList, at, says string) {
	t.Helper()
	if len(errs) != 1 || errs[0].Field != at || !strings.Contains(errs[0].Detail, says) {
		t.Errorf("errors = %v, want one at %s that says %q", errs, at, says)
	}
}

func TestAvailablePlugins(t *testing.T) {
	builtIn := mustCatalog(t).available()
	for name, want := range map[string]bool{"NodeResourcesFit": true, "TargetLoadPacking": true, "NodeLabel": false, "Sorter": false} {
		if slices.Contains(builtIn, name) != want {
			t.Errorf("got %v; want %s listed: %v", builtIn, name, want)
		}
	}

	opts := withSorter(t, BuiltInRegistry(), func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return &sorter{}, nil })
	want := slices.Sorted(slices.Values(append(builtIn, "Sorter")))
	if got, err := NewCatalog(opts.Registry); err != nil || !slices.Equal(got.available(), want) {
		t.Errorf("with a custom plugin, got %v and error %v, want %v", got, err, want)
	}
}

func TestACustomPluginThatSortsTheQueue(t *testing.T) {
	opts := withSorter(t, BuiltInRegistry(), func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return &sorter{}, nil })
	const everywhere = "multiPoint: {enabled: [{name: Sorter}]}"
	for spec, want := range map[string]string{
		"":         queuesort.Name,
		sortsAlone: "Sorter",
		"plugins: {" + everywhere + ", queueSort: {disabled: [{name: PrioritySort}]}}": "Sorter",
	} {
		if resolved, errs := Resolve("test", parseSpec(t, spec), opts); len(errs) > 0 || resolved.Plugins.QueueSort[0].Name != want {
			t.Errorf("%s: want %s to sort the queue; errors: %v", spec, want, errs)
		}
	}
	_, errs := Resolve("test", parseSpec(t, "plugins: {"+everywhere+"}"), opts)
	wantOneError(t, errs, "spec.plugins.queueSort", "only one plugin can sort")
	_, errs = Resolve("test", parseSpec(t, "plugins: {score: {enabled: [{name: Sorter}]}}"), opts)
	wantOneError(t, errs, "spec.plugins.score.enabled[0].name", "does not implement score; enable it under multiPoint, or under queueSort")
	_, errs = Resolve("test", parseSpec(t, "plugins: {"+everywhere+"}"), Options{})
	wantOneError(t, errs, "spec.plugins.multiPoint.enabled[0].name", "no such plugin")
}

func TestResolveBuildsOnlyThePluginsThatAreEnabled(t *testing.T) {
	unwanted := func() error {
		t.Error("a plugin that is not enabled was built")
		return errors.New("broken")
	}
	builtIn := &plugin.Declaration{Name: "Broken", ExtensionPoints: []string{score}, Configure: func([]byte, *field.Path) (*plugin.Config, field.ErrorList) {
		return &plugin.Config{New: func(context.Context, plugin.Handle) (fwk.Plugin, error) { return nil, unwanted() }}, nil
	}}
	opts := withSorter(t, plugin.NewRegistry(builtIn), func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return nil, unwanted() })
	for spec, warning := range map[string]string{
		"": "",
		"plugins: {score: {disabled: [{name: Sorter}]}}": "Sorter is not a default plugin",
		"plugins: {score: {disabled: [{name: Broken}]}}": "Broken is not a default plugin",
		"pluginConfig: [{name: Sorter, args: {a: 1}}]":   "Sorter does not run",
		"pluginConfig: [{name: Broken, args: {a: 1}}]":   "Broken does not run",
	} {
		resolved, errs := Resolve("test", parseSpec(t, spec), opts)
		if len(errs) > 0 {
			t.Fatalf("%s: %v", spec, errs)
		}
		if got := resolved.Warnings; (len(got) == 0) != (warning == "") || len(got) > 0 && !strings.Contains(got[0].Message, warning) {
			t.Errorf("%s: warnings = %v, want %q", spec, got, warning)
		}
	}
}

func TestACustomPluginMayRequireArguments(t *testing.T) {
	opts := withSorter(t, BuiltInRegistry(), func(_ context.Context, args runtime.Object, _ fwk.Handle) (fwk.Plugin, error) {
		if written, ok := args.(*runtime.Unknown); !ok || !strings.Contains(string(written.Raw), "order") {
			return nil, errors.New("order is required")
		}
		return &sorter{}, nil
	})
	if _, errs := Resolve("test", parseSpec(t, sortsAlone+"\npluginConfig: [{name: Sorter, args: {order: newest}}]"), opts); len(errs) > 0 {
		t.Error(errs)
	}
	const enabled = "plugins: {multiPoint: {enabled: [{name: Sorter}]}}"
	_, errs := Resolve("test", parseSpec(t, enabled), opts)
	wantOneError(t, errs, "spec.plugins.multiPoint.enabled[0].name", "cannot start without arguments: order is required")
	_, errs = Resolve("test", parseSpec(t, enabled+"\npluginConfig: [{name: Sorter, args: {other: 1}}]"), opts)
	wantOneError(t, errs, "spec.pluginConfig[0].args", "order is required")
}
