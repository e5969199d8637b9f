package differential

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
	"plimsoll.dev/plimsoll/test/randomcluster"
)

// ProfileName is the scheduler name of every random pod.
const ProfileName = randomcluster.ProfileName

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Scheduler is a real scheduler, with its informers, that a test takes through one cycle at a time.
type Scheduler struct {
	*schedulertest.Scheduler
	// BeforeCycle, if set, runs before each cycle, with the nodes of the snapshot.
	BeforeCycle func(*Scheduler, []fwk.NodeInfo)

	t *testing.T
	// batches gives pods their signatures. Two schedulers batch alike only if they break ties alike.
	batches bool
	cycles  int64
	outcome *Outcome
	// searched and pod are the framework and the pod of the last search.
	searched recorder
	pod      *corev1.Pod
}

// Outcome is all that can be seen of a cycle.
type Outcome struct {
	mu            sync.Mutex
	FilterResults map[string]string
	Totals        map[string]int64
	// PluginScores has the shares of the total, for a few nodes.
	PluginScores map[string]string
	Failure      string
	// Evicted has each node's filter result without its first pod, from the state that preemption starts with.
	Evicted map[string]string
	Chosen  string
	// Evaluated and Feasible count nodes.
	Evaluated, Feasible int
}

// Start starts a scheduler that watches the cluster. Unless fast is true, it stays on the upstream path.
func Start(ctx context.Context, t *testing.T, cluster *randomcluster.History, cfg *config.KubeSchedulerConfiguration, registry *plugin.Registry, fast bool) *Scheduler {
	t.Helper()
	if cfg = cfg.DeepCopy(); !fast {
		off := setting.FastPath.Render(setting.Toggle{Enabled: new(false)})
		cfg.Profiles[0].PluginConfig = append(cfg.Profiles[0].PluginConfig, config.PluginConfig{Name: off.Name, Args: &runtime.Unknown{Raw: off.Args.Raw}})
	}
	s := &Scheduler{t: t, batches: cfg.Parallelism == 1}
	var err error
	s.Scheduler, err = schedulertest.Start(ctx, assemble.New, cluster.Client, cfg, assemble.Options{Registry: registry, Usage: load.Options{Source: changingLoad{}}, WrapSchedulePod: s.record})
	must(t, err)
	synctest.Wait()
	s.SchedulingQueue = countingQueue{s.SchedulingQueue, &s.cycles}
	return s
}

func (s *Scheduler) record(schedulePod hook.SchedulePodFunc) hook.SchedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		s.searched, s.pod = recorder{f, s.outcome}, pod.Pod
		return schedulePod(ctx, s.searched, state, pod)
	}
}

// Try runs a scheduling cycle for a pending pod of the cluster, and binds nothing.
func (s *Scheduler) Try(ctx context.Context, pod *corev1.Pod) *Outcome {
	s.t.Helper()
	must(s.t, s.Cache.UpdateSnapshot(logr.Discard(), s.Snapshot))
	nodes, err := s.Snapshot.NodeInfos().List()
	must(s.t, err)
	if s.BeforeCycle != nil {
		s.BeforeCycle(s, nodes)
	}
	// The informer's copy, as its transform has left it.
	pod, err = s.Informers.Core().V1().Pods().Lister().Pods(pod.Namespace).Get(pod.Name)
	must(s.t, err)
	queued := &framework.QueuedPodInfo{}
	queued.PodInfo, err = framework.NewPodInfo(pod)
	must(s.t, err)
	if s.batches {
		queued.PodSignature = s.Profiles[ProfileName].SignPod(ctx, pod)
	}

	s.cycles++
	s.outcome = &Outcome{FilterResults: map[string]string{}, Totals: map[string]int64{}, PluginScores: map[string]string{}, Evicted: map[string]string{}}
	state := framework.NewCycleState()
	result, err := s.SchedulePod(ctx, s.Profiles[ProfileName], state, queued)
	s.outcome.Chosen, s.outcome.Evaluated, s.outcome.Feasible = result.SuggestedHost, result.EvaluatedNodes, result.FeasibleNodes
	// The fast path may have held rejections back from upstream's algorithm. They are compared all the same.
	for _, node := range nodes {
		if _, reported := s.outcome.FilterResults[node.Node().Name]; !reported && result.EvaluatedNodes == len(nodes) {
			s.searched.RunFilterPluginsWithNominatedPods(ctx, state, s.pod, node)
		}
	}
	if unfit, ok := errors.AsType[*framework.FitError](err); ok {
		s.outcome.Failure = fmt.Sprint(unfit, sets.List(unfit.Diagnosis.UnschedulablePlugins))
		for _, node := range nodes {
			if unfit.Diagnosis.NodeToStatus.Get(node.Node().Name).Code() == fwk.Unschedulable && len(node.GetPods()) > 0 {
				s.outcome.Evicted[node.Node().Name] = s.withoutFirstPod(ctx, state.Clone(), pod, node.Snapshot())
			}
		}
	} else if err != nil {
		s.outcome.Failure = err.Error()
	}
	return s.outcome
}

func (s *Scheduler) withoutFirstPod(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) string {
	victim := node.GetPods()[0]
	must(s.t, node.RemovePod(logr.Discard(), victim.GetPod()))
	must(s.t, s.Profiles[ProfileName].RunPreFilterExtensionRemovePod(ctx, state, pod, victim, node).AsError())
	return describe(s.Profiles[ProfileName].RunFilterPluginsWithNominatedPods(ctx, state, pod, node))
}

func describe(status *fwk.Status) string {
	if status.IsSuccess() {
		return "fits"
	}
	// NodeResourcesFit lists extended resources in any order.
	return fmt.Sprint(status.Code(), " ", status.Plugin(), " ", sets.List(sets.New(status.Reasons()...)))
}

// recorder sits between upstream's algorithm and whatever framework it is given.
type recorder struct {
	framework.Framework
	outcome *Outcome
}

func (r recorder) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	status := r.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	r.outcome.mu.Lock()
	defer r.outcome.mu.Unlock()
	r.outcome.FilterResults[node.Node().Name] = describe(status)
	return status
}

func (r recorder) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	scores, status := r.Framework.RunScorePlugins(ctx, state, pod, nodes)
	for _, score := range scores {
		r.outcome.Totals[score.Name] = score.TotalScore
		if crc32.ChecksumIEEE([]byte(score.Name))%4 == 0 {
			r.outcome.PluginScores[score.Name] = fmt.Sprint(fastpath.PluginScores(state, &score))
		}
	}
	return scores, status
}

// countingQueue numbers the cycles, which batching needs, although no pod is popped.
type countingQueue struct {
	queue.SchedulingQueue
	cycles *int64
}

func (q countingQueue) SchedulingCycle() int64 { return *q.cycles }

// changingLoad gives each node another load at each refresh, and now and then none.
type changingLoad struct{}

func (changingLoad) Fetch(_ context.Context, nodes []*corev1.Node) (map[string]load.Sample, error) {
	now, samples := time.Now(), map[string]load.Sample{}
	for _, node := range nodes {
		digest := fnv.New32a()
		fmt.Fprint(digest, now.Unix(), node.Name)
		if percent := digest.Sum32() % 120; percent < 100 {
			samples[node.Name] = load.Sample{Percent: float64(percent), Time: now, Since: now.Add(-15 * time.Second)}
		}
	}
	return samples, nil
}
