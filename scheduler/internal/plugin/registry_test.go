package plugin

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/imagelocality"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

func withMine(t *testing.T) *Registry {
	t.Helper()
	registry, err := NewRegistry().WithCustom("Mine", imagelocality.New)
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

func TestACustomPluginCannotTakeANameThatIsInUse(t *testing.T) {
	registry := withMine(t)
	for _, name := range []string{"Mine", imagelocality.Name} {
		if _, err := registry.WithCustom(name, imagelocality.New); err == nil || !strings.Contains(err.Error(), "choose another name") {
			t.Errorf("WithCustom(%q) = %v, want a refusal", name, err)
		}
	}
}

func TestACustomPluginReplacesABuiltInOneInItsOwnRegistry(t *testing.T) {
	original := NewRegistry(&Declaration{Name: "Mine"}, &Declaration{Name: "Other"})
	replaced, err := original.WithCustom("Mine", imagelocality.New)
	if err != nil {
		t.Fatal(err)
	}
	if replaced.Lookup("Mine") != nil || !replaced.IsCustom("Mine") || !slices.Equal(replaced.Names(), []string{"Mine", "Other"}) {
		t.Errorf("the built-in plugin is still there; the names are %v", replaced.Names())
	}
	if original.Lookup("Mine") == nil || original.IsCustom("Mine") {
		t.Error("the original registry changed")
	}
}

func TestAnIncompletePluginIsRefused(t *testing.T) {
	for name, factory := range (frameworkruntime.Registry{"": imagelocality.New, "Mine": nil}) {
		if _, err := NewRegistry().WithCustom(name, factory); err == nil || !strings.Contains(err.Error(), "set both Name and New") {
			t.Errorf("WithCustom(%q) = %v, want a refusal", name, err)
		}
	}
}

func TestAPluginMustCallItselfByItsName(t *testing.T) {
	factories, _ := withMine(t).Factories(load.Options{})
	_, err := factories["Mine"](t.Context(), nil, nil)
	if err == nil || !strings.Contains(err.Error(), `its Name method returns "ImageLocality"`) {
		t.Errorf("got %v, want an error about the name", err)
	}
}
