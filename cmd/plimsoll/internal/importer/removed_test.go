package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/admission"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

func runs(plugins []v1alpha1.EffectivePlugin, name string) bool {
	return slices.ContainsFunc(plugins, func(p v1alpha1.EffectivePlugin) bool { return p.Name == name })
}

func effectiveArgs[T any](r *profile.Resolved) *T {
	for _, entry := range r.Effective.Profiles[0].PluginConfig {
		if args, ok := any(entry.Args).(*T); ok {
			return args
		}
	}
	return nil
}

// resolveWithLines validates the profile as a user would have it after adding lines to its spec, under the keys that it has.
func resolveWithLines(t *testing.T, p *v1alpha1.SchedulerProfile, lines string) *profile.Resolved {
	t.Helper()
	added := p.Spec.DeepCopy()
	if err := yaml.UnmarshalStrict([]byte(lines), added); err != nil {
		t.Fatal(err)
	}
	spec := canonical(t, added)
	text := "apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\nmetadata: {name: a}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ")
	for o, err := range manifest.Parse("pasted", []byte(text)) {
		if err != nil {
			t.Fatal(err)
		}
		_, resolved, problems := admission.Review(t.Context(), o, profile.Options{}.Resolve)
		if len(problems) > 0 {
			t.Fatalf("%s\n%v", text, problems.Err())
		}
		return resolved
	}
	t.Fatal("no profile")
	return nil
}

func TestNotesShowTheLinesThatARemovedPluginsEntryMeant(t *testing.T) {
	const disabled = "plugins: {%s: {disabled: [{name: %s}]}}"
	filtersWithoutScoring := func(r *profile.Resolved) bool {
		return runs(r.Plugins.Filter, "NodeResourcesFit") && !runs(r.Plugins.Score, "NodeResourcesFit")
	}
	ignoresVolumeLimits := func(r *profile.Resolved) bool { return !runs(r.Plugins.Filter, "NodeVolumeLimits") }
	spreadsNothing := func(r *profile.Resolved) bool {
		args := effectiveArgs[config.PodTopologySpreadArgs](r)
		return args.DefaultingType == config.ListDefaulting && len(args.DefaultConstraints) == 0
	}
	scoresOnlyCPUWith := func(want config.ScoringStrategyType) func(*profile.Resolved) bool {
		return func(r *profile.Resolved) bool {
			strategy := effectiveArgs[config.NodeResourcesFitArgs](r).ScoringStrategy
			return strategy.Type == want && slices.Equal(strategy.Resources, []config.ResourceSpec{{Name: "cpu", Weight: 3}})
		}
	}
	const (
		packs      = ", pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]"
		configured = "pluginConfig: [{name: %s, args: {resources: [{name: cpu, weight: 3}]%s}}]"
		shape      = ", shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]"
	)

	// A nil effect means that the profile already does what was meant, so that no note may ask for lines.
	for settings, hasEffect := range map[string]func(*profile.Resolved) bool{
		fmt.Sprintf(disabled, "score", "NodeResourcesLeastAllocated"):         filtersWithoutScoring,
		fmt.Sprintf(disabled, "multiPoint", "NodeResourcesLeastAllocated"):    filtersWithoutScoring,
		fmt.Sprintf(disabled, "score", "NodeResourcesMostAllocated") + packs:  filtersWithoutScoring,
		fmt.Sprintf(disabled, "score", "NodeResourcesLeastAllocated") + packs: nil,
		fmt.Sprintf(disabled, "score", "RequestedToCapacityRatio"):            nil,
		fmt.Sprintf(disabled, "score", "NodePreferAvoidPods"):                 nil,
		fmt.Sprintf(disabled, "filter", "NodeLabel"):                          nil,
		fmt.Sprintf(disabled, "filter", "EBSLimits"):                          ignoresVolumeLimits,
		fmt.Sprintf(disabled, "multiPoint", "GCEPDLimits"):                    ignoresVolumeLimits,
		fmt.Sprintf(disabled, "score", "SelectorSpread"):                      spreadsNothing,
		fmt.Sprintf(disabled, "score", "DefaultPodTopologySpread"):            spreadsNothing,
		fmt.Sprintf(configured, "NodeResourcesLeastAllocated", ""):            scoresOnlyCPUWith(config.LeastAllocated),
		fmt.Sprintf(configured, "NodeResourcesMostAllocated", ""):             scoresOnlyCPUWith(config.MostAllocated),
		fmt.Sprintf(configured, "RequestedToCapacityRatio", shape):            scoresOnlyCPUWith(config.RequestedToCapacityRatio),
	} {
		t.Run(settings, func(t *testing.T) {
			result := importText(t, header("v1")+"profiles: [{schedulerName: a, "+settings+"}]", "")
			if len(result.Errors) > 0 {
				t.Fatal(result.Errors.Err())
			}
			lines := ""
			for _, note := range result.Notes {
				_, line, _ := strings.Cut(note.Message, "merge this into the profile's spec: ")
				lines += line
			}
			switch {
			case hasEffect == nil && lines != "":
				t.Errorf("got lines that are not needed:\n%s", lines)
			case hasEffect == nil:
			case hasEffect(resolveWithLines(t, result.Profiles[0], "")):
				t.Error("the import acted on an entry that the scheduler ignored")
			case !hasEffect(resolveWithLines(t, result.Profiles[0], lines)):
				t.Errorf("these lines do not have the effect:\n%s", lines)
			}
		})
	}
}

func TestImportAndValidateSuggestTheSamePlugin(t *testing.T) {
	for settings, want := range map[string]string{
		"plugins: {score: {disabled: [{name: NodeResourcesLeastAllocation}]}}":                                  "NodeResourcesLeastAllocated",
		"plugins: {score: {enabled: [{name: NodeResourcesLeastAllocation}]}}":                                   "NodeResourcesLeastAllocated",
		"plugins: {score: {enabled: [{name: TargetLoadPakcing}]}}, pluginConfig: [{name: TargetLoadPakcing}]":   "TargetLoadPacking",
		"plugins: {score: {enabled: [{name: NodeResourceFit}], disabled: [{name: NodeResourcesFit}]}}":          "NodeResourcesFit",
		"plugins: {score: {enabled: [{name: MyNodeAffinity}], disabled: [{name: NodeAffinity}]}}":               "",
		"plugins: {score: {enabled: [{name: NodeResourcesFitV2}]}}, pluginConfig: [{name: NodeResourcesFitV2}]": "",
		"plugins: {score: {disabled: [{name: NodeResourcesAllocatable}]}}":                                      "",
		"plugins: {filter: {enabled: [{name: TieredNodeResourcesFit}], disabled: [{name: NodeResourcesFit}]}}":  "",
	} {
		var spec v1alpha1.SchedulerProfileSpec
		if err := yaml.UnmarshalStrict([]byte("{"+settings+"}"), &spec); err != nil {
			t.Fatal(err)
		}
		_, errs := profile.Resolve("a", &spec, profile.Options{})
		result := importText(t, header("v1")+"profiles: [{schedulerName: a, "+settings+"}]", "")
		for command, output := range map[string]string{"validate": fmt.Sprint(errs), "import": fmt.Sprint(result.Errors.Err(), result.Notes.Err())} {
			_, suggestion, _ := strings.Cut(output, `did you mean "`)
			if got, _, _ := strings.Cut(suggestion, `"`); got != want {
				t.Errorf("%s: %s suggests %q, want %q", settings, command, got, want)
			}
		}
	}
}
