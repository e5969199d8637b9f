package planner

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
)

// View is one profile's view of the cluster: the scheduler's own snapshot, with hypothetical changes on top.
//
// The scheduler and the planner take turns with the snapshot. When its turn comes, the scheduler
// calls Restore. The planner makes its changes again when it next has the lock.
type View struct {
	scheduler *hook.Scheduler
	profile   string
	// Target is nil if the profile has no load target.
	Target plugin.LoadTarget
	// ownPreferences are the score plugins of Plimsoll's that say which nodes suit a pod.
	ownPreferences sets.Set[string]
	lock           sync.Locker

	// changes are the planner's.
	changes []change
	// undo has an entry for each change that the snapshot has now, whoever made it.
	undo []func()
	// current is true while the snapshot has exactly the planner's changes.
	current bool
}

// change adds a pod to the node that it names, or removes it.
type change struct {
	pod   *corev1.Pod
	added bool
}

// NewView returns a view of one of the scheduler's profiles. While lock is held, the scheduler must not use its snapshot.
func NewView(s *hook.Scheduler, profile string, lock sync.Locker) *View {
	v := &View{scheduler: s, profile: profile, lock: lock, ownPreferences: sets.New[string]()}
	for _, scorer := range s.Profiles[profile].ListPlugins().Score.Enabled {
		instance := s.BuiltIn[profile][scorer.Name]
		if target, ok := instance.Plugin.(plugin.LoadTarget); ok {
			v.Target = target
		}
		if instance.ScoresPreference {
			v.ownPreferences.Insert(scorer.Name)
		}
	}
	return v
}

// Restore gives the snapshot back to the scheduler, with no hypothetical change. The caller holds the lock.
func (v *View) Restore() {
	v.undoTo(0)
	v.current = false
}

// Hide takes a pod out of the snapshot until the next Restore. It is for use within a scheduling cycle.
func (v *View) Hide(pod *corev1.Pod) {
	v.undo = append(v.undo, v.perform(change{pod: pod}))
}

// with runs f while the snapshot is up to date and has the planner's changes.
func (v *View) with(ctx context.Context, f func() error) error {
	v.lock.Lock()
	defer v.lock.Unlock()
	if !v.current {
		v.Restore()
		if err := v.scheduler.Cache.UpdateSnapshot(klog.FromContext(ctx), v.scheduler.Snapshot); err != nil {
			return err
		}
		for _, c := range v.changes {
			v.undo = append(v.undo, v.perform(c))
		}
		v.current = true
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return f()
}

// reset drops the planner's changes.
func (v *View) reset() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.changes = nil
	v.Restore()
}

// The methods below are for use within with.

func (v *View) add(pod *corev1.Pod)    { v.record(change{pod: pod, added: true}) }
func (v *View) remove(pod *corev1.Pod) { v.record(change{pod: pod}) }

func (v *View) record(c change) {
	v.changes, v.undo = append(v.changes, c), append(v.undo, v.perform(c))
}

// rollBack keeps only the first n changes.
func (v *View) rollBack(n int) {
	v.changes = v.changes[:n]
	v.undoTo(n)
}

func (v *View) undoTo(n int) {
	for i := len(v.undo) - 1; i >= n; i-- {
		v.undo[i]()
	}
	clear(v.undo[n:])
	v.undo = v.undo[:n]
}

// perform does nothing if the node, or the pod to remove, has left the cluster.
//
// Cached results go by a node's generation. So a changed node gets a new generation, and a restored node gets its old one back.
func (v *View) perform(c change) (undo func()) {
	snapshot, node := v.scheduler.Snapshot, v.node(c.pod.Spec.NodeName)
	if node == nil {
		return func() {}
	}
	generation := node.Generation
	if c.added {
		info, _ := framework.NewPodInfo(c.pod) // As in the scheduler's cache, an affinity term that does not parse is left out.
		_ = snapshot.AssumePod(info)           // It fails only for a pod without a UID.
		node.SetNode(node.Node())
		return func() {
			_ = snapshot.ForgetPod(klog.Background(), c.pod)
			node.Generation = generation
		}
	}
	for _, info := range node.Pods {
		if info.GetPod().UID == c.pod.UID {
			_ = node.RemovePod(klog.Background(), info.GetPod())
			changed := node.Generation
			return func() {
				if node.Generation == changed { // Otherwise the snapshot has been updated since.
					node.AddPodInfo(info)
					node.Generation = generation
				}
			}
		}
	}
	return func() {}
}

// node returns nil for a node that has left the cluster.
func (v *View) node(name string) *framework.NodeInfo {
	info, _ := v.scheduler.Snapshot.Get(name)
	node, _ := info.(*framework.NodeInfo)
	return node
}

func (v *View) nodes() []fwk.NodeInfo {
	nodes, _ := v.scheduler.Snapshot.List() // A snapshot's List never fails.
	return nodes
}

func (v *View) framework() framework.Framework {
	return v.scheduler.Profiles[v.profile]
}
