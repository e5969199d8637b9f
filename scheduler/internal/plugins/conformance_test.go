package plugins_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// checks return an error for a plugin that does not conform, so that TestFaultyPluginsFail can test them.
var checks = map[string]func(*testing.T, subject) error{
	"extension points": checkExtensionPoints,
	"dependencies":     checkDependencies,
	"load metrics":     checkLoadMetrics,
	"fast path":        checkFastPath,
	"pod signature":    checkSignature,
	"import":           checkImportArgs,
	"simulate":         checkSimulation,
}

func TestConformance(t *testing.T) {
	for _, d := range plugins.BuiltIn.BuiltIn() {
		t.Run(d.Name, func(t *testing.T) { runChecks(t, newSubject(t, d)) })
	}
}

func runChecks(t *testing.T, s subject) {
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		t.Run(name, func(t *testing.T) { must(t, checks[name](t, s)) })
	}
}

// checkExtensionPoints asks the real framework where the plugin runs.
func checkExtensionPoints(_ *testing.T, s subject) error {
	resolved, err := s.resolve(s.spec())
	if err != nil {
		return err
	}
	var implemented []string
	for _, point := range profile.Points(&resolved.Plugins) {
		if slices.ContainsFunc(point.Plugins, func(p v1alpha1.EffectivePlugin) bool { return p.Name == s.Name }) {
			implemented = append(implemented, point.Name)
		}
	}
	if !slices.Equal(implemented, s.ExtensionPoints) {
		return fmt.Errorf("ExtensionPoints are %v, but the plugin implements %v", s.ExtensionPoints, implemented)
	}
	for _, arg := range s.ArgumentPoints {
		if !slices.Contains(implemented, arg.ExtensionPoint) {
			return fmt.Errorf("ArgumentPoints has %s, which the plugin does not implement", arg.ExtensionPoint)
		}
	}
	return nil
}

// checkDependencies disables every combination of extension points. None may fail a pod.
func checkDependencies(t *testing.T, s subject) error {
	unchecked := s.withConfig(func(c *plugin.Config) { c.Maximums = nil })
	for combination := 1; combination < 1<<len(s.ExtensionPoints); combination++ {
		spec := s.spec()
		var disabled []string
		for i, point := range s.ExtensionPoints {
			if combination&(1<<i) != 0 {
				disabled = append(disabled, point)
				must(t, json.Unmarshal(fmt.Appendf(nil, `{%q: {"disabled": [{"name": %q}]}}`, point, s.Name), &spec.Plugins))
			}
		}
		resolved, err := unchecked.resolve(spec)
		if err != nil {
			return err
		}
		fails := anyAttempt(s.schedule(t, resolved.Effective, resolved.UsesLoadMetrics()), func(a dryrun.Attempt) bool {
			return a.Reason == corev1.PodReasonSchedulerError
		})
		if fails {
			return fmt.Errorf("without %v the plugin fails pods; make each extension point work without the others", disabled)
		}
	}
	return nil
}

// checkLoadMetrics makes sure that a plugin that reads load metrics gets the condition that reports on them.
func checkLoadMetrics(_ *testing.T, s subject) error {
	resolved, err := s.resolve(s.spec())
	if err == nil && !resolved.UsesLoadMetrics() && len(s.example.Load) > 0 {
		return errors.New("the plugin reads load metrics; set Config.Usage")
	}
	return err
}

// checkFastPath compares the fast path with the upstream path, on random clusters that have the example's metadata and resources.
func checkFastPath(t *testing.T, s subject) error {
	for seed, spec := range []*v1alpha1.SchedulerProfileSpec{s.spec(), s.batchableSpec()} {
		resolved, err := s.resolve(spec)
		if err != nil {
			return err
		}
		fallbacks, hits := differential.FastPathCounter("fallbacks_total", "unknown_plugin"), differential.FastPathCounter("hits_total", "filter")
		difference := differential.Comparison{
			Config: resolved.Effective, Registry: resolved.Registry(), Nodes: 14, Steps: 150, Random: rand.New(rand.NewPCG(uint64(seed), 0)),
			Examples: randomcluster.Examples{Pods: slices.Concat(s.example.Running, s.example.Pending), Nodes: s.example.Nodes},
		}.Run(t)
		if difference != "" {
			return fmt.Errorf("the fast path decides differently, so Inputs lacks something that the plugin reads: %s", difference)
		}
		if fallbacks() > 0 || hits() == 0 {
			return errors.New("the plugin turns the fast path off; with Config.Usage, implement plugin.UsageReader")
		}
	}
	return nil
}

// checkSignature covers upstream's batching, which reuses one pod's scores for the next pod with the same signature.
// A filter or score plugin without SignPod turns batching off for the whole profile.
func checkSignature(t *testing.T, s subject) error {
	spec := s.batchableSpec()
	spec.Tuning.Parallelism, spec.Tuning.FastPath = nil, new(false) // Each pod is then scored without the cache.
	resolved, err := s.resolve(spec)
	if err != nil {
		return err
	}
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		cluster := randomcluster.New(t, nil)
		sched := differential.Start(ctx, t, cluster, resolved.Effective, resolved.Registry(), true)
		for _, node := range s.example.Nodes {
			cluster.Put(node.DeepCopy())
		}
		for _, template := range s.example.Running {
			cluster.Put(cluster.PodFrom(template))
		}
		bySignature := map[string]*differential.Outcome{}
		// Upstream signs labels but not annotations, so each pod is also tried without its annotations.
		templates := slices.Clone(s.example.Pending)
		for _, template := range s.example.Pending {
			bare := template.DeepCopy()
			bare.Annotations = nil
			templates = append(templates, bare)
		}
		for _, template := range templates {
			pod := cluster.PodFrom(template)
			cluster.Put(pod)
			signature, outcome := string(sched.Profiles[differential.ProfileName].SignPod(ctx, pod)), sched.Try(ctx, pod)
			switch earlier := bySignature[signature]; {
			case signature == "":
				err = errors.New("the plugin turns upstream's batching off; implement SignPod")
			case earlier != nil && differential.Diff(earlier, outcome, false) != "":
				err = fmt.Errorf("%s has an earlier pod's signature but not its results; have SignPod sign all that the plugin reads", template.Name)
			}
			bySignature[signature] = outcome
		}
	})
	return err
}

// checkImportArgs makes sure that an import leaves valid arguments alone.
func checkImportArgs(t *testing.T, s subject) error {
	if s.ImportArgs == nil || s.example.Args.Raw == nil {
		return nil
	}
	var args plugin.RawArgs
	must(t, json.Unmarshal(s.example.Args.Raw, &args))
	valid := maps.Clone(args)
	s.ImportArgs(args, silentImporter{})
	if diff := cmp.Diff(valid, args); diff != "" {
		return fmt.Errorf("ImportArgs changes arguments that are already valid (-valid +imported):\n%s", diff)
	}
	return nil
}

type silentImporter struct{}

func (silentImporter) Note(string, string, ...any)                              {}
func (silentImporter) NoteAddress(string, string)                               {}
func (silentImporter) NewSecret(_, _, _, _ string) *v1alpha1.SecretKeyReference { return nil }

// checkSimulation also makes sure that the example shows the plugin at work, since the other checks rely on that.
func checkSimulation(t *testing.T, s subject) error {
	resolved, err := s.resolve(s.soleScorerSpec())
	if err != nil {
		return err
	}
	defaults, err := latest.Default()
	if err != nil {
		return err
	}
	attempts := s.schedule(t, resolved.Effective, resolved.UsesLoadMetrics())
	if diff := cmp.Diff(s.example.Want, placements(attempts)); diff != "" {
		return fmt.Errorf("simulate placed the example's pods otherwise (-want +got):\n%s", diff)
	}
	if anyAttempt(attempts, func(a dryrun.Attempt) bool { return a.Tied }) || maps.Equal(s.example.Want, placements(s.schedule(t, defaults, false))) {
		return errors.New("the example proves nothing; it must have no ties, and must differ from what the default scheduler does")
	}
	return nil
}

// with returns the subject with a changed copy of its declaration.
func (s subject) with(change func(*plugin.Declaration)) subject {
	s.Declaration = new(*s.Declaration)
	change(s.Declaration)
	return s
}

func (s subject) withConfig(change func(*plugin.Config)) subject {
	return s.with(func(d *plugin.Declaration) {
		d.Configure = func(raw []byte, at *field.Path) (*plugin.Config, field.ErrorList) {
			config, errs := s.Configure(raw, at)
			if config != nil {
				change(config)
			}
			return config, errs
		}
	})
}
