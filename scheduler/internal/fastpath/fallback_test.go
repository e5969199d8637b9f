package fastpath_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
	"plimsoll.dev/plimsoll/test/fakeapi"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

const customName = "Custom"

// customPlugin is an unknown plugin. It runs where no result is cached, but may read anything.
type customPlugin struct{}

func newCustomPlugin(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
	return customPlugin{}, nil
}

func (customPlugin) Name() string                                                  { return customName }
func (customPlugin) PostBind(context.Context, fwk.CycleState, *corev1.Pod, string) {}

// history is a cluster within a bubble, with the bubble's t.
type history struct {
	*randomcluster.History
	t *testing.T
}

// withThreeNodes runs test against a scheduler on the fast path, as far as c allows it.
func withThreeNodes(t *testing.T, c *config.KubeSchedulerConfiguration, test func(context.Context, *history, *differential.Scheduler)) {
	fakeapi.InBubble(t, func(ctx context.Context, t *testing.T) {
		registry, err := plugins.BuiltIn.WithCustom(customName, newCustomPlugin)
		must(t, err)
		h := &history{randomcluster.New(t, rand.New(rand.NewPCG(0, 0))), t}
		r := differential.Start(ctx, t, h.History, c, registry, true)
		for _, name := range []string{"a", "b", "c"} {
			node := fixture.Node(name, fixture.Zone(name))
			node.Annotations = map[string]string{"note": "unread"}
			h.Put(node)
		}
		test(ctx, h, r)
	})
}

func (h *history) pending(options ...fixture.PodOption) *corev1.Pod {
	template := fixture.Pod("shop", "", profileName, options...)
	template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "UNREAD"}}
	pod := h.PodFrom(template)
	h.Put(pod)
	return pod
}

func TestWhatIsNotKnownTakesTheUpstreamPathWithWholeObjects(t *testing.T) {
	withCustom := resolve(t, `{}`)
	withCustom.Profiles[0].Plugins.PostBind.Enabled = []config.Plugin{{Name: customName}}
	besideCustom := resolve(t, `{}`)
	besideCustom.Profiles = append(besideCustom.Profiles, *withCustom.Profiles[0].DeepCopy())
	besideCustom.Profiles[1].SchedulerName = "other"

	for name, test := range map[string]struct {
		config          *config.KubeSchedulerConfiguration
		fallback        string
		caches, trimmed bool
	}{
		"default":           {config: resolve(t, `{}`), caches: true, trimmed: true},
		"turned on":         {config: resolve(t, `tuning: {fastPath: true}`), caches: true, trimmed: true},
		"turned off":        {config: resolve(t, `tuning: {fastPath: false}`)},
		"unknown plugin":    {config: withCustom, fallback: "unknown_plugin"},
		"one in another":    {config: besideCustom, caches: true},
		"extender, unasked": {config: resolve(t, `extenders: [{urlPrefix: "http://127.0.0.1:1", filterVerb: filter, managedResources: [{name: example.com/fpga}]}]`), fallback: "extender"},
	} {
		t.Run(name, func(t *testing.T) {
			withThreeNodes(t, test.config, func(ctx context.Context, h *history, r *differential.Scheduler) {
				fallbacks, hits := differential.FastPathCounter("fallbacks_total", test.fallback), differential.FastPathCounter("hits_total", "filter")
				pod := h.pending()
				hasEnv := func() bool {
					cached, err := r.Informers.Core().V1().Pods().Lister().Pods(pod.Namespace).Get(pod.Name)
					must(h.t, err)
					return len(cached.Spec.Containers[0].Env) > 0
				}
				if !hasEnv() {
					h.t.Error("a pending pod was trimmed")
				}
				h.Bind(pod, r.Try(ctx, pod).Chosen)
				node, err := r.Informers.Core().V1().Nodes().Lister().Get(pod.Spec.NodeName)
				must(h.t, err)

				if hasEnv() == test.trimmed || (node.Annotations != nil) == test.trimmed {
					h.t.Errorf("the pod has its environment: %t; the node's annotations: %v; want trimmed: %t", hasEnv(), node.Annotations, test.trimmed)
				}
				if (hits() > 0) != test.caches {
					h.t.Errorf("%v hits; want results cached: %t", hits(), test.caches)
				}
				if test.fallback != "" && fallbacks() != 1 {
					h.t.Errorf("%v fallbacks for %s, want 1", fallbacks(), test.fallback)
				}
			})
		})
	}
}

func TestMisspeltSwitchIsAnError(t *testing.T) {
	profile := config.KubeSchedulerProfile{SchedulerName: profileName, PluginConfig: []config.PluginConfig{
		{Name: string(setting.FastPath), Args: &runtime.Unknown{Raw: []byte(`{"enable":false}`)}},
	}}
	_, err := new(fastpath.FastPath).Hooks(t.Context(), &hook.Scheduler{Config: &config.KubeSchedulerConfiguration{Profiles: []config.KubeSchedulerProfile{profile}}})
	if want := `profile "ours": pluginConfig PlimsollFastPath: error unmarshaling JSON: while decoding JSON: json: unknown field "enable"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
