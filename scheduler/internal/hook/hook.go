// Package hook is how Plimsoll's features take part in kube-scheduler's work.
//
// A feature offers Hooks. Install wraps the scheduler's loop, queue and frameworks once each, and the
// wrappers call the features' hooks in order. Package assemble has the one ordered list of features.
package hook

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// Hooks are one feature's part in a pod's way. The fields are in the order in which a pod meets them. Any may be nil.
// A hook that takes next encloses the same hook of all later features, and kube-scheduler's own step.
type Hooks struct {
	// Enqueue returns the pod that the queue should hold. It must not change its argument, which is the informer's.
	Enqueue func(*corev1.Pod) *corev1.Pod
	// RetryPod reports whether an update calls for another attempt that no queueing hint would ask for.
	RetryPod func(before, after *corev1.Pod) bool
	// IsNewNode reports whether a change of labels should retry the pods that a new node would.
	IsNewNode func(before, after *corev1.Node) bool
	// Pop encloses taking a pod or a pod group from the queue.
	Pop func(next PopFunc) PopFunc

	// AdmitGroup rejects a pod group by returning a status. None of the group's pods is tried then.
	AdmitGroup func(f framework.Framework, group fwk.PodGroupInfo) *fwk.Status
	// Choose encloses the choice of a node. It may change its copy of the Cycle, and may call next more than once.
	Choose func(ctx context.Context, c Cycle, next ChooseFunc) (Result, error)
	// Admit rejects a pod by returning a status that names a plugin. No plugin sees the pod then.
	Admit func(context.Context, *corev1.Pod) *fwk.Status
	// Nominated returns more pods that filters must count on a node. It is called concurrently, and for every node.
	Nominated func(node string) []fwk.PodInfo
	// AnyNominated comes with Nominated. It returns false only if Nominated has no pod for any node.
	AnyNominated func() bool
	// Extender wraps each extender.
	Extender func(fwk.Extender) fwk.Extender

	// ForbidPreemption returns why a pod that fits on no node may not preempt, or "".
	ForbidPreemption func(ctx context.Context, f framework.Framework, pod *corev1.Pod) string
	// Preempted is told on which node a pod has preempted.
	Preempted func(*corev1.Pod, fwk.NodeInfo)

	// PreBind runs before the PreBind plugins. It and the later hooks run concurrently for different pods.
	PreBind func(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *corev1.Pod)
	// Bind runs before the Bind plugins, and done runs after them. Neither runs if an extender binds the pod.
	Bind func(fwk.CycleState, *corev1.Pod) (done func())
	// Bound runs after every successful binding.
	Bound func(pod *corev1.Pod, node string)
}

// PopFunc is the type of kube-scheduler's NextEntity.
type PopFunc = func(klog.Logger) (framework.QueuedEntityInfo, error)

// Feature returns its hooks for one scheduler, whose informers have not been started. Its goroutines end with ctx.
type Feature func(ctx context.Context, s *Scheduler) (Hooks, error)

// Scheduler is kube-scheduler, and what it was built from.
type Scheduler struct {
	*scheduler.Scheduler
	Client    kubernetes.Interface
	Informers informers.SharedInformerFactory
	Config    *config.KubeSchedulerConfiguration
	BuiltIn   plugin.Instances
	// Snapshot is the view of the nodes that the plugins read.
	Snapshot *cache.Snapshot
	// Choose is the search that SchedulePod runs, with every feature's hook. Install sets it.
	Choose ChooseFunc
	// AnyNominated returns false only if no pod is nominated for any node. Install sets it.
	AnyNominated func() bool
}

// PluginNames returns the sorted names of the plugins that a framework runs.
func PluginNames(f framework.Framework) []string {
	listed := f.ListPlugins()
	names := listed.Names()
	for _, entry := range listed.PodGroupPostFilter.Enabled { // Names leaves this extension point out.
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Install makes the scheduler call the features' hooks, in the order given.
func (s *Scheduler) Install(ctx context.Context, features ...Feature) error {
	var list []Hooks
	for _, feature := range features {
		hooks, err := feature(ctx, s)
		if err != nil {
			return err
		}
		list = append(list, hooks)
	}
	queue := newQueue(s.SchedulingQueue, list)
	s.SchedulingQueue, s.AnyNominated = queue, queue.anyNominated
	for name, f := range s.Profiles {
		f.SetPodNominator(s.SchedulingQueue)
		s.Profiles[name] = &hookedFramework{f, list}
	}
	s.Choose = chain(s.SchedulePod, list)
	s.SchedulePod = schedulePod(s.Choose)
	for _, h := range slices.Backward(list) {
		if h.Pop != nil {
			s.NextEntity = h.Pop(s.NextEntity)
		}
		if h.Extender != nil {
			// In place, because the frameworks share the slice.
			for i, extender := range s.Extenders {
				s.Extenders[i] = h.Extender(extender)
			}
		}
	}
	return nil
}
