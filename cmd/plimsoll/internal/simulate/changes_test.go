package simulate

import (
	"context"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/profile"
)

type customScorer struct{ fwk.ScorePlugin }

func (customScorer) Name() string { return "Custom" }

func TestSpecChanges(t *testing.T) {
	t.Parallel()
	registry, err := profile.BuiltInRegistry().WithCustom("Custom", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
		return customScorer{}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	const custom = "{plugins: {score: {enabled: [{name: Custom}]}}, pluginConfig: [{name: Custom, args: {token: %s}}]}"
	for name, test := range map[string]struct {
		before, after string
		want          []string
	}{
		"none": {packing, packing, nil},
		"deployment": {
			"deployment: {replicas: 2, tolerations: [{key: a, operator: Exists}]}",
			"deployment: {nodeSelector: {example.com/pool: system}, tolerations: [{key: b, operator: Exists}]}",
			[]string{`spec.deployment.nodeSelector[example.com/pool]:  -> "system"`, "spec.deployment.replicas: 2 -> ", `spec.deployment.tolerations[0].key: "a" -> "b"`},
		},
		"an empty list": {"{}", "topologySpread: {defaultConstraints: []}", []string{"spec.topologySpread.defaultConstraints:  -> []"}},
		"an empty map":  {"{}", "deployment: {affinity: {}}", []string{"spec.deployment.affinity:  -> {}"}},
		"a plugin in front": {
			"plugins: {score: {enabled: [{name: ImageLocality, weight: 2}]}}",
			"plugins: {score: {enabled: [{name: NodeAffinity}, {name: ImageLocality, weight: 3}]}}",
			[]string{"spec.plugins.score.enabled[ImageLocality].weight: 2 -> 3", `spec.plugins.score.enabled[NodeAffinity]:  -> {"name":"NodeAffinity"}`},
		},
		"another order": {
			"plugins: {filter: {enabled: [{name: NodeName}, {name: NodePorts}]}}", "plugins: {filter: {enabled: [{name: NodePorts}, {name: NodeName}]}}",
			[]string{`spec.plugins.filter.enabled: [{"name":"NodeName"},{"name":"NodePorts"}] -> [{"name":"NodePorts"},{"name":"NodeName"}]`},
		},
		"a custom plugin's secret": {fmt.Sprintf(custom, "old"), fmt.Sprintf(custom, "new"), []string{"spec.pluginConfig[Custom].args.token:  -> "}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changes, err := specChanges(resolve(t, test.before, registry), resolve(t, test.after, registry))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, c := range changes {
				got = append(got, fmt.Sprintf("%s: %s -> %s", c.Field, string(c.Before), string(c.After)))
			}
			expect(t, "the changes", got, test.want)
		})
	}
}
