package load_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/fakeapi"
)

const (
	repoRoot    = "../../../.."
	profileName = "bench"
)

// contender is one way to schedule.
type contender struct {
	name string
	// sample is a file in config/samples. Without one, the profile is Kubernetes' default.
	sample string
	// args replace the arguments of the sample's plugin.
	args string
	// rebalancing is added to the sample.
	rebalancing *v1alpha1.Rebalancing
	// upstreamSearch keeps kube-scheduler's algorithm, whose ties are not seeded.
	upstreamSearch bool
}

// placer runs a profile's real filters and scorers. Only the choice among equal nodes is its own, to be seeded.
type placer struct {
	scheduler *schedulertest.Scheduler
	// The informers' stores are written directly, so that no step has to wait for a watch.
	pods      toolscache.Store
	transform func(*corev1.Pod)
	ties      *rand.Rand

	clock  *clocktesting.FakeClock
	source *lateSource
	// refreshed is nil for a profile that reads no load metrics.
	refreshed chan struct{}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (c contender) resolve(tb testing.TB) *profile.Resolved {
	var sample v1alpha1.SchedulerProfile
	if c.sample != "" {
		content, err := os.ReadFile(filepath.Join(repoRoot, "config", "samples", c.sample))
		must(tb, err)
		must(tb, yaml.UnmarshalStrict(content, &sample))
	}
	if c.args != "" {
		sample.Spec.PluginConfig[0].Args.Raw = []byte(c.args)
	}
	sample.Spec.Rebalancing = c.rebalancing
	resolved, errs := profile.Resolve(profileName, &sample.Spec, profile.Options{})
	must(tb, errs.ToAggregate())
	return resolved
}

// newPlacer returns once the plugins have read the first measurement.
func newPlacer(ctx context.Context, tb testing.TB, c contender, nodes []*node, first measurement, ties *rand.Rand) *placer {
	resolved := c.resolve(tb)
	p := &placer{ties: ties, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	p.source = &lateSource{clock: p.clock, reported: first, next: first}
	if resolved.UsesLoadMetrics() {
		p.refreshed = make(chan struct{}, 1)
	}
	objects := make([]runtime.Object, len(nodes))
	for i, node := range nodes {
		objects[i] = node.Node
	}
	configuration := resolved.Effective.DeepCopy()
	configuration.Parallelism = 1
	sched, err := schedulertest.Start(ctx, assemble.New, fakeapi.New(objects...), configuration, assemble.Options{
		Registry: resolved.Registry(),
		WrapSchedulePod: func(upstream hook.SchedulePodFunc) hook.SchedulePodFunc {
			if c.upstreamSearch {
				return upstream
			}
			return p.schedulePod
		},
		Usage: load.Options{Source: p.source, Clock: p.clock, Report: func(leaseannotation.LoadMetrics) { p.refreshed <- struct{}{} }},
	})
	must(tb, err)
	p.scheduler, p.transform = sched, spread.PodTransform(configuration.Profiles)
	p.pods = sched.Informers.Core().V1().Pods().Informer().GetStore()
	p.awaitRefresh()
	return p
}

// advance ends the tick in which m was used.
func (p *placer) advance(m measurement) {
	p.source.add(m)
	p.clock.Step(tick)
	p.awaitRefresh()
}

func (p *placer) awaitRefresh() {
	if p.refreshed != nil {
		<-p.refreshed
	}
}

func (p *placer) addOwner(tb testing.TB, owner metav1.Object) {
	store := p.scheduler.Informers.Apps().V1().ReplicaSets().Informer().GetStore()
	if _, stateful := owner.(*appsv1.StatefulSet); stateful {
		store = p.scheduler.Informers.Apps().V1().StatefulSets().Informer().GetStore()
	}
	must(tb, store.Add(owner))
}

// add returns the pod as the scheduler's informer would have it.
func (p *placer) add(ctx context.Context, tb testing.TB, pod *corev1.Pod) *corev1.Pod {
	p.transform(pod)
	must(tb, p.scheduler.Cache.AddPod(klog.FromContext(ctx), pod))
	must(tb, p.pods.Add(pod))
	return pod
}

func (p *placer) remove(ctx context.Context, tb testing.TB, pod *corev1.Pod) {
	must(tb, p.scheduler.Cache.RemovePod(klog.FromContext(ctx), pod))
	must(tb, p.pods.Delete(pod))
}

func (p *placer) replace(ctx context.Context, tb testing.TB, old, updated *corev1.Pod) *corev1.Pod {
	p.remove(ctx, tb, old)
	return p.add(ctx, tb, updated)
}

// choose returns the best node for the pod, or "".
func (p *placer) choose(tb testing.TB, pod *corev1.Pod) string {
	p.transform(pod)
	info, err := framework.NewPodInfo(pod)
	must(tb, err)
	state := framework.NewCycleState()
	fastpath.Bypass(state)
	result, err := p.scheduler.Choose(state, &framework.QueuedPodInfo{PodInfo: info})
	if _, unfit := errors.AsType[*framework.FitError](err); !unfit {
		must(tb, err)
	}
	return result.SuggestedHost
}

// schedulePod takes the place of kube-scheduler's algorithm, whose choice among equal nodes cannot be seeded.
func (p *placer) schedulePod(ctx context.Context, f framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
	nodes, err := p.scheduler.Snapshot.List()
	_, status, _ := f.RunPreFilterPlugins(ctx, state, queued.Pod)
	result := scheduler.ScheduleResult{EvaluatedNodes: len(nodes)}
	if err := errors.Join(err, status.AsError()); err != nil {
		return result, err
	}
	feasible := slices.DeleteFunc(slices.Clone(nodes), func(node fwk.NodeInfo) bool {
		return !f.RunFilterPluginsWithNominatedPods(ctx, state, queued.Pod, node).IsSuccess()
	})
	if len(feasible) == 0 {
		return result, &framework.FitError{Pod: queued.Pod}
	}
	if nominated := queued.Pod.Status.NominatedNodeName; slices.ContainsFunc(feasible, func(node fwk.NodeInfo) bool { return node.Node().Name == nominated }) {
		result.SuggestedHost = nominated
		return result, nil
	}
	slices.SortFunc(feasible, func(a, b fwk.NodeInfo) int { return strings.Compare(a.Node().Name, b.Node().Name) })
	p.ties.Shuffle(len(feasible), func(i, j int) { feasible[i], feasible[j] = feasible[j], feasible[i] })

	if status := f.RunPreScorePlugins(ctx, state, queued.Pod, feasible); !status.IsSuccess() {
		return result, status.AsError()
	}
	scores, status := f.RunScorePlugins(ctx, state, queued.Pod, feasible)
	if !status.IsSuccess() {
		return result, status.AsError()
	}
	result.SuggestedHost = slices.MaxFunc(scores, func(a, b fwk.NodePluginScores) int { return int(a.TotalScore - b.TotalScore) }).Name
	return result, nil
}
