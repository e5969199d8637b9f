package fastpath_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/test/fixture"
)

func avoid(app string) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: host, LabelSelector: &metav1.LabelSelector{MatchLabels: labels.Set{"app": app}}},
		}}}
	}
}

func spreadBy(app string) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: host, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: &metav1.LabelSelector{MatchLabels: labels.Set{"app": app}},
		}}
	}
}

// podLevel requests CPU for the whole pod, which keeps the resource plugins' results in the cache.
func podLevel(cpu string) fixture.PodOption {
	return func(pod *corev1.Pod) {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
	}
}

func TestPluginsAreCalledOnlyWhereResultsCanDiffer(t *testing.T) {
	cpu, web := podLevel("100m"), fixture.PodLabel("app", "web")
	const withOwnPlugin = `{plugins: {multiPoint: {enabled: [{name: ScarceResourceAvoidance}]}}, pluginConfig: [{name: ScarceResourceAvoidance, args: {resources: [example.com/gpu]}}]}`
	newImage := func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "web:2" }
	bindOne := func(h *history) { h.Bind(h.pending(cpu, web), "a") }
	for name, test := range map[string]struct {
		change func(*history)
		next   fixture.PodOption
		// misses are by step. The first cycle has filled the caches for three nodes.
		misses map[string]float64
	}{
		"a pod is bound": {bindOne, web, map[string]float64{"filter": 1, "score": 1}},
		"a node joins":   {func(h *history) { h.Put(fixture.Node("d")) }, web, map[string]float64{"filter": 1, "score": 1}},
		"a node leaves":  {func(h *history) { h.Remove(fixture.Node("c")) }, web, map[string]float64{"filter": 0, "score": 0}},
		"a new label":    {func(*history) {}, web, map[string]float64{"filter": 0, "score": 0}},
		"a new image":    {func(*history) {}, newImage, map[string]float64{"filter": 0, "score": 0}},
		"new requests":   {func(*history) {}, podLevel("200m"), map[string]float64{"filter": 3, "score": 3}},
		// The two calls are for the node with a matching pod, and for one of the others.
		"a spread constraint": {bindOne, spreadBy("web"), map[string]float64{"spread": 2}},
		"anti-affinity":       {bindOne, avoid("web"), map[string]float64{"affinity": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			withThreeNodes(t, resolve(t, withOwnPlugin), func(ctx context.Context, h *history, r *differential.Scheduler) {
				r.Try(ctx, h.pending(cpu))
				test.change(h)
				misses := map[string]func() float64{}
				for step := range test.misses {
					misses[step] = differential.FastPathCounter("misses_total", step)
				}
				r.Try(ctx, h.pending(cpu, test.next))
				for step, want := range test.misses {
					if got := misses[step](); got != want {
						h.t.Errorf("%s: %v misses, want %v", step, got, want)
					}
				}
			})
		})
	}
}

func TestNewRequestsOfContainersCallNoPluginForEachNode(t *testing.T) {
	withThreeNodes(t, resolve(t, `{}`), func(ctx context.Context, h *history, r *differential.Scheduler) {
		filters, scores := differential.FastPathCounter("misses_total", "filter"), differential.FastPathCounter("misses_total", "score")
		if outcome := r.Try(ctx, h.pending(fixture.Request(corev1.ResourceCPU, "100m"))); len(outcome.Totals) != 3 || filters() != 0 || scores() != 0 {
			h.t.Errorf("%v misses to filter and %v to score, for the totals %v; want none, and three totals", filters(), scores(), outcome.Totals)
		}
	})
}

// Upstream starts each search after the nodes that it was told of, so the start moves when rejections are held back.
func TestTiesGoToTheSameNodeWhenRejectionsAreHeldBack(t *testing.T) {
	withThreeNodes(t, resolve(t, `{percentageOfNodesToScore: 100}`), func(ctx context.Context, h *history, r *differential.Scheduler) {
		for _, name := range []string{"d", "e"} {
			h.Put(fixture.Node(name, fixture.Taint("reserved", corev1.TaintEffectNoSchedule)))
		}
		pod := h.pending()
		first := r.Try(ctx, pod)
		for range 5 {
			if next := r.Try(ctx, pod); next.Chosen != first.Chosen || next.Evaluated != 5 {
				h.t.Fatalf("chose %s of %d nodes, want %s again, of 5", next.Chosen, next.Evaluated, first.Chosen)
			}
		}
	})
}

func TestLoadRefreshKeepsTheOtherPluginsResults(t *testing.T) {
	withThreeNodes(t, resolve(t, `{plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}}`), func(ctx context.Context, h *history, r *differential.Scheduler) {
		before := r.Try(ctx, h.pending(podLevel("100m")))
		h.LetLoadRefresh()
		h.LetLoadRefresh()
		filters, scores := differential.FastPathCounter("misses_total", "filter"), differential.FastPathCounter("misses_total", "score")
		if after := r.Try(ctx, h.pending(podLevel("100m"))); maps.Equal(before.Totals, after.Totals) {
			h.t.Errorf("the scores are still %v", after.Totals)
		}
		if filters() != 0 || scores() != 0 {
			h.t.Errorf("%v nodes were filtered again and %v scored, want none", filters(), scores())
		}
	})
}

func TestCachesAreBoundedByBytes(t *testing.T) {
	const limit = 16 << 10
	withThreeNodes(t, resolve(t, `{}`), func(ctx context.Context, h *history, r *differential.Scheduler) {
		internals := r.FastPath.Internals(profileName)
		internals.LimitCaches(limit)
		regular := h.pending(podLevel("1"))
		r.Try(ctx, regular)
		for i := range 200 {
			byOwnKey := func(pod *corev1.Pod) { pod.Spec.TopologySpreadConstraints[0].TopologyKey = fmt.Sprint("key-", i) }
			r.Try(ctx, h.pending(spreadBy("web"), byOwnKey, podLevel(fmt.Sprint(i+1, "m"))))
			misses := differential.FastPathCounter("misses_total", "filter")
			if r.Try(ctx, regular); misses() != 0 {
				h.t.Fatalf("after %d other signatures, one in regular use was evicted", i+1)
			}
		}
		if results, partitions := internals.CachedBytes(); max(results, partitions) > limit || min(results, partitions) < limit/2 {
			h.t.Errorf("the results take %d bytes and the partitions %d, want nearly %d each", results, partitions, limit)
		}
	})
}

func TestNothingIsKeptOfNodesAndPodsThatHaveLeft(t *testing.T) {
	withThreeNodes(t, resolve(t, `{}`), func(ctx context.Context, h *history, r *differential.Scheduler) {
		probe := h.pending()
		for i := range 5 {
			node, pod := fixture.Node(fmt.Sprint("passing-", i)), h.pending(fixture.PodLabel("app", "web"), avoid("web"))
			node.Status.Images = []corev1.ContainerImage{{Names: []string{fmt.Sprint("web:", i)}}}
			h.Put(node)
			h.Bind(pod, node.Name)
			r.Try(ctx, probe)
			h.Remove(pod)
			h.Remove(node)
		}
		r.Try(ctx, probe)
		if slots, namespaces, images := r.FastPath.Internals(profileName).Indexed(); slots != 4 || namespaces != 0 || images != 0 {
			h.t.Errorf("%d slots, %d namespaces and %d images are kept, want 4, 0 and 0", slots, namespaces, images)
		}
	})
}
