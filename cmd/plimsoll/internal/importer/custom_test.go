package importer_test

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/importer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

type sorter struct{ queuesort.PrioritySort }

func (*sorter) Name() string { return "Sorter" }

func TestImportKnowsCustomPlugins(t *testing.T) {
	registry, err := profile.BuiltInRegistry().WithCustom("Sorter", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return &sorter{}, nil })
	if err != nil {
		t.Fatal(err)
	}
	result := importer.Import(t.Context(), manifest.Parse("f", []byte(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: a
  plugins: {queueSort: {enabled: [{name: Sorter}], disabled: [{name: PrioritySort}]}}
  pluginConfig: [{name: Sorter, args: {newestFirst: true}}]
`)), importer.Options{Registry: registry})
	if len(result.Errors) > 0 {
		t.Fatal(result.Errors.Err())
	}
	if configs := result.Profiles[0].Spec.PluginConfig; len(configs) != 1 || string(configs[0].Args.Raw) != `{"newestFirst":true}` {
		t.Errorf("pluginConfig = %+v, want Sorter's arguments kept", configs)
	}
}
