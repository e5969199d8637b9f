// Package dryrun runs a real scheduler on an in-memory cluster. The scheduler is handed its pods one by one,
// where a running one would take them from its queue. It binds nothing, and the same input gives the same result.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/podgroup"
	"plimsoll.dev/plimsoll/scheduler/internal/rebalance/planner"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// Object is a typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Options describe a scheduler and its cluster. Start changes none of the objects.
type Options struct {
	// Config has one profile. No extender is called.
	Config *config.KubeSchedulerConfiguration
	// Registry has the out-of-tree plugins. It is required.
	Registry *plugin.Registry
	// Objects are listed in this order. They include the pods to schedule, whatever their schedulerName. Each pod needs a UID.
	Objects []Object
	// Load is what the load plugins measure. It must be nil if the profile has none.
	Load *Load
	// Replaced are running pods that the scheduler sees only while it starts. A load plugin learns from them what their workloads use.
	Replaced []*corev1.Pod
	// Seed decides between nodes with the same score.
	Seed uint64
	// Explain, if not nil, chooses the pods whose attempts keep each node's rejection or scores.
	Explain func(*corev1.Pod) bool
}

// Scheduler is a started scheduler. It is not safe for concurrent use.
type Scheduler struct {
	// LoadStatus is what a running scheduler would report about Options.Load.
	LoadStatus leaseannotation.LoadMetrics

	opts      Options
	scheduler *assemble.Scheduler
	framework framework.Framework
	snapshot  *cache.Snapshot
	pods      corelisters.PodLister
	feed      *loadFeed
	// attempts are those of the cycle that is under way.
	attempts map[types.UID]*attempt
	// waiting are the pods that a permit plugin has made to wait.
	waiting map[types.UID]reservation
	// planned has the last search that found a node for each pod, in the planner's present pass.
	planned map[types.NamespacedName]Attempt
	// undo has an entry for each change within WhatIf, and is nil outside it.
	undo        []func(context.Context) error
	controllers planner.Controllers
	// withSpreadDefaults is nil if the profile has none.
	withSpreadDefaults func(*corev1.Pod) *corev1.Pod
}

// Start returns once the scheduler has seen all objects and the load. The scheduler runs until ctx ends.
func Start(ctx context.Context, opts Options) (*Scheduler, error) {
	s, name := &Scheduler{opts: opts, waiting: map[types.UID]reservation{}}, opts.Config.Profiles[0].SchedulerName
	wiring := assemble.Options{Registry: opts.Registry, WrapSchedulePod: s.inCycle}
	if opts.Load != nil {
		s.feed = newLoadFeed(opts.Load.withRenamed(opts.Replaced))
		wiring.Usage = s.feed.options()
	}
	sched, err := assemble.New(ctx, newClient(&opts), withoutExtenderAddresses(opts.Config), wiring)
	if err != nil {
		return nil, fmt.Errorf("building the scheduler %s: %w", name, err)
	}
	s.scheduler, s.framework, s.snapshot, s.pods = sched, sched.Profiles[name], sched.Snapshot, sched.Informers.Core().V1().Pods().Lister()
	sched.Extenders = nil
	sched.Profiles[name] = dryRunFramework{s.framework, s.recordReservation, s.choosePlacement}
	sched.SchedulingQueue = dryRunQueue{sched.SchedulingQueue}
	sched.SchedulePod, sched.FailureHandler = s.recordSearch(sched.SchedulePod), s.recordFailure
	sched.Choose = s.recordHypothetical(sched.Choose)
	s.controllers = planner.NewControllers(all[*appsv1.ReplicaSet](&opts), all[*appsv1.StatefulSet](&opts), all[*corev1.ReplicationController](&opts))
	spreading, err := spread.Hooks(ctx, &sched.Scheduler)
	if err := cmp.Or(err, s.keepPodsShared()); err != nil {
		return nil, err
	}
	s.withSpreadDefaults = spreading.Enqueue
	if err := sched.StartInformers(ctx); err != nil {
		return nil, err
	}
	if s.feed != nil {
		if s.LoadStatus, err = s.feed.awaitRefresh(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.removeReplaced(ctx); err != nil {
		return nil, err
	}
	return s, s.refresh(ctx)
}

// withoutExtenderAddresses leaves of each extender only the resources that the scheduler must not count.
func withoutExtenderAddresses(c *config.KubeSchedulerConfiguration) *config.KubeSchedulerConfiguration {
	c = c.DeepCopy()
	for i, e := range c.Extenders {
		c.Extenders[i] = config.Extender{ManagedResources: e.ManagedResources}
	}
	return c
}

// removeReplaced takes the pods off their nodes, and out of the informer's store, where load plugins look for them.
func (s *Scheduler) removeReplaced(ctx context.Context) error {
	store := s.scheduler.Informers.Core().V1().Pods().Informer().GetStore()
	for _, pod := range s.opts.Replaced {
		old := renamed(pod)
		if err := errors.Join(s.scheduler.Cache.RemovePod(klog.FromContext(ctx), old), store.Delete(old)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scheduler) refresh(ctx context.Context) error {
	return s.scheduler.Cache.UpdateSnapshot(klog.FromContext(ctx), s.snapshot)
}

// Nodes returns the nodes with the pods that they have now. They must only be read.
func (s *Scheduler) Nodes() []fwk.NodeInfo {
	nodes, _ := s.snapshot.List() // A snapshot's List never fails.
	return nodes
}

// Node returns one of Nodes, or nil.
func (s *Scheduler) Node(name string) fwk.NodeInfo {
	node, _ := s.snapshot.Get(name)
	return node
}

// Predictor returns the profile's plugin that predicts what a pod will use, or nil.
func (s *Scheduler) Predictor() plugin.Predictor {
	return s.scheduler.BuiltIn.Predictor(s.framework.ProfileName())
}

// Queue returns pods in the order that the scheduler would take them, had they all arrived before it took the first.
// Each item is one pod, or all the pods of one group.
func (s *Scheduler) Queue(pods []*corev1.Pod) [][]*corev1.Pod {
	entries, less := make([]*framework.QueuedPodInfo, len(pods)), s.framework.QueueSortFunc()
	for i, pod := range pods {
		entries[i] = &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: pod}, QueueingParams: arrivedAs(i)}
	}
	sort.SliceStable(entries, func(i, j int) bool { return less(entries[i], entries[j]) })

	var queue [][]*corev1.Pod
	positions := map[types.NamespacedName]int{}
	for _, entry := range entries {
		group := types.NamespacedName{Namespace: entry.Pod.Namespace, Name: GroupName(entry.Pod)}
		if i, seen := positions[group]; seen && group.Name != "" {
			queue[i] = append(queue[i], entry.Pod)
		} else {
			positions[group], queue = len(queue), append(queue, []*corev1.Pod{entry.Pod})
		}
	}
	return queue
}

// GroupName returns the name of a pod's PodGroup, or "".
func GroupName(pod *corev1.Pod) string { return podgroup.Name(&pod.Spec) }

// Schedule runs upstream's scheduling cycle for one pod, or for the pods of one group, and returns an attempt for each.
// A pod that gets a node stays on it.
func (s *Scheduler) Schedule(ctx context.Context, pods ...*corev1.Pod) ([]Attempt, error) {
	entity, gated, err := s.enqueue(ctx, pods)
	if err != nil {
		return nil, err
	}
	if entity == nil {
		return slices.Repeat([]Attempt{{Reason: corev1.PodReasonSchedulingGated, Message: gated}}, len(pods)), nil
	}
	s.attempts = map[types.UID]*attempt{}
	for _, pod := range pods {
		s.attempts[pod.UID] = s.newAttempt(pod)
	}
	s.scheduler.NextEntity = func(klog.Logger) (framework.QueuedEntityInfo, error) { return entity, nil }
	s.scheduler.ScheduleOne(ctx)
	if err := cmp.Or(ctx.Err(), s.refresh(ctx)); err != nil {
		return nil, err
	}
	attempts := make([]Attempt, len(pods))
	for i, pod := range pods {
		attempts[i] = s.summarize(pod, s.attempts[pod.UID])
	}
	return attempts, nil
}

// Bind puts one of the pods to schedule on a node. Load plugins count a Pending pod at their
// prediction, and take a Running pod to be included in every sample.
func (s *Scheduler) Bind(ctx context.Context, pod *corev1.Pod, node string, phase corev1.PodPhase) error {
	bound := *s.stored(pod)
	bound.Spec.NodeName, bound.Status.Phase = node, phase
	return cmp.Or(s.scheduler.Cache.AddPod(klog.FromContext(ctx), &bound), s.refresh(ctx))
}

// stored returns the copy that has been through the informer, as a running scheduler's has. A Replacement has none.
func (s *Scheduler) stored(pod *corev1.Pod) *corev1.Pod {
	if stored, err := s.pods.Pods(pod.Namespace).Get(pod.Name); err == nil && stored.UID == pod.UID {
		return stored
	}
	return pod
}

// enqueue returns what the queue would hand to the scheduler, or else why it would hold the pods back.
func (s *Scheduler) enqueue(ctx context.Context, pods []*corev1.Pod) (_ framework.QueuedEntityInfo, gated string, _ error) {
	var group *framework.QueuedPodGroupInfo
	if name := (types.NamespacedName{Namespace: pods[0].Namespace, Name: GroupName(pods[0])}); name.Name != "" {
		object, _ := s.snapshot.PodGroups().Get(name.Namespace, name.Name) // It fails only for a missing group.
		if object == nil {
			return nil, fmt.Sprintf("its PodGroup %q does not exist", name.Name), nil
		}
		group = &framework.QueuedPodGroupInfo{PodGroupInfo: &framework.PodGroupInfo{
			Namespace: name.Namespace, Name: name.Name, Type: fwk.PodGroupKeyType, PodGroup: object,
		}}
	}
	for i, pod := range pods {
		pod = s.stored(pod)
		if gated := s.whyGated(ctx, pod); gated != "" {
			return nil, gated, nil
		}
		info, err := framework.NewPodInfo(pod)
		if err != nil {
			return nil, "", err
		}
		// Without a signature the pod is never batched, which would depend on the clock.
		queued := &framework.QueuedPodInfo{PodInfo: info, QueueingParams: arrivedAs(i)}
		if group == nil {
			return queued, "", nil
		}
		group.AddPod(queued)
	}
	return group, "", nil
}

func (s *Scheduler) whyGated(ctx context.Context, pod *corev1.Pod) string {
	for _, gate := range s.framework.PreEnqueuePlugins() {
		if status := gate.PreEnqueue(ctx, pod); !status.IsSuccess() {
			return cmp.Or(status.Message(), "held back by "+gate.Name())
		}
	}
	if len(pod.Spec.SchedulingGates) > 0 {
		return "the API server refuses to bind a pod that has scheduling gates"
	}
	return ""
}

// arrivedAs gives the i-th pod an earlier time in the queue than the next.
func arrivedAs(i int) framework.QueueingParams {
	return framework.QueueingParams{Timestamp: time.Unix(0, int64(i))}
}

// AwaitedPlugins names the permit plugins that have not yet allowed a pod.
func (s *Scheduler) AwaitedPlugins(pod *corev1.Pod) []string {
	if waiting := s.framework.GetWaitingPod(pod.UID); waiting != nil {
		return slices.Sorted(slices.Values(waiting.GetPendingPlugins()))
	}
	return nil
}

// EndWait times out a pod's wait at permit. It returns why the pod lost its node, or "" if the pod never waited or has been allowed.
func (s *Scheduler) EndWait(ctx context.Context, pod *corev1.Pod) (rejection string, _ error) {
	r, waited := s.waiting[pod.UID]
	if !waited {
		return "", nil
	}
	if plugins := s.AwaitedPlugins(pod); len(plugins) > 0 {
		s.framework.GetWaitingPod(pod.UID).Reject(plugins[0], "still waiting at permit for "+strings.Join(plugins, ", "))
	}
	status := s.framework.WaitOnPermit(ctx, r.pod)
	if status.IsSuccess() {
		return "", nil
	}
	return cmp.Or(status.Message(), "rejected at permit"), cmp.Or(s.unreserve(ctx, r), s.refresh(ctx))
}

func (s *Scheduler) unreserve(ctx context.Context, r reservation) error {
	s.framework.RunReservePluginsUnreserve(ctx, r.state, r.pod, r.pod.Spec.NodeName)
	return s.scheduler.Cache.ForgetPod(klog.FromContext(ctx), r.pod)
}
