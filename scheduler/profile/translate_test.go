package profile

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestTranslate(t *testing.T) {
	for name, tc := range map[string]struct{ old, want string }{
		"least allocated off keeps the filter": {
			old:  `plugins: {multiPoint: {disabled: [{name: NodeResourcesLeastAllocated}]}}`,
			want: `plugins: {score: {disabled: [{name: NodeResourcesFit}]}}`,
		},
		"most allocated keeps its weight and resources": {
			old: `
plugins: {score: {enabled: [{name: NodeResourcesMostAllocated, weight: 4}], disabled: [{name: NodeResourcesLeastAllocated}]}}
pluginConfig: [{name: NodeResourcesMostAllocated, args: {resources: [{name: cpu, weight: 3}]}}]`,
			want: `
plugins: {score: {enabled: [{name: NodeResourcesFit, weight: 4}]}}
pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 3}]}}}]`,
		},
		"a ratio joins the filter's own arguments and entry": {
			old: `
plugins: {multiPoint: {enabled: [{name: NodeResourcesFit}, {name: RequestedToCapacityRatio, weight: 2}]}}
pluginConfig:
- {name: RequestedToCapacityRatio, args: {shape: [{utilization: 50, score: 10}]}}
- {name: NodeResourcesFit, args: {ignoredResources: [example.com/a]}}`,
			want: `
plugins: {multiPoint: {enabled: [{name: NodeResourcesFit, weight: 2}]}}
pluginConfig:
- name: NodeResourcesFit
  args:
    ignoredResources: [example.com/a]
    scoringStrategy: {type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 50, score: 10}]}}`,
		},
		"least allocated off leaves another strategy on": {
			old: `
plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}]}}
pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`,
			want: `pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`,
		},
		"a strategy that was never on": {
			old: `plugins: {score: {disabled: [{name: NodeResourcesMostAllocated}]}}`,
		},
		"one cloud's volume limit does not turn off the others'": {
			old: `plugins: {filter: {disabled: [{name: EBSLimits}]}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			translated, rewrites, errs := Translate(parseSpec(t, tc.old))
			if len(errs) > 0 || len(rewrites) == 0 {
				t.Fatalf("errors = %v and rewrites = %v, want only rewrites", errs, rewrites)
			}
			got, err := yaml.Marshal(translated)
			if err != nil {
				t.Fatal(err)
			}
			want, err := yaml.Marshal(parseSpec(t, tc.want))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("spec (-want +got):\n%s", diff)
			}
		})
	}
}
