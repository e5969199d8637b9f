package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/workload"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

// run is one scheduler's pass over a plan.
type run struct {
	in    *Input
	plan  *plan
	setup setup
	// explained is the pod that Input.Why names, once that is known.
	explained *newPod

	scheduler *dryrun.Scheduler
	// pods are the running pods that are placed again, which placedAgain has by name, and then the plan's.
	pods        []*newPod
	placedAgain map[types.NamespacedName]*newPod
	results     map[*newPod]*podResult
	placed      int
	// measurements counts the calls of measureAgain that changed the load.
	measurements int
	// lastRejected is the pod of the last cycle, if no node passed the filters for it.
	lastRejected     *newPod
	hasCustomPlugins bool
	// before has the state of each node as it was before it got its first pod.
	before map[string]nodeRequests
	why    *Decision
	repack *Repack
	risk   *Risk
	loss   *Loss
	notes  notes
}

// podResult is the result of a pod's last attempt.
type podResult struct {
	node    string
	pending *Pending
	tied    bool
	// waited is true if a permit plugin made the pod wait.
	waited bool
	// blocker is the pod that kept it from being created, if any.
	blocker *newPod
	// retryable is true if placing other pods may make a node fit this one.
	retryable bool
	// placedAtLastAttempt is how many pods had been placed when this pod was last tried.
	placedAtLastAttempt int
	mayPreempt          bool
	// rejectedForLoad is true if a load plugin rejected a node for the pod.
	rejectedForLoad bool
	// running is true once the nodes' samples include the pod.
	running bool
}

// execute leaves the scheduler running until ctx ends.
func (r *run) execute(ctx context.Context) (err error) {
	if err := r.start(ctx); err != nil {
		return err
	}
	if r.setup.rebalances {
		r.in.report("Rebalancing")
		if err := r.rebalance(ctx); err != nil {
			return err
		}
	}
	if r.in.Lose != nil {
		if err := r.lose(ctx); err != nil {
			return err
		}
	}
	r.pods = append(r.pods, r.plan.pods...)
	if err := r.place(ctx); err != nil {
		return err
	}
	if r.setup.rebalances && r.in.Lose == nil {
		r.in.report("Losing nodes and zones")
		r.risk, err = r.assessRisk(ctx, true)
	}
	return err
}

// place schedules the pods that have no node yet.
func (r *run) place(ctx context.Context) error {
	queue := r.queue()
	for i, pods := range queue {
		if err := r.try(ctx, pods); err != nil {
			return err
		}
		if !r.setup.isBaseline {
			r.in.report("Placing pods: %d%%", 100*(i+1)/len(queue))
		}
	}
	if err := r.retry(ctx, queue); err != nil {
		return err
	}
	r.notePreemption()
	return r.endWaits(ctx)
}

// explains reports whether a pod is the one that Input.Why names or, until that is known, whether it could be.
func (r *run) explains(pod *corev1.Pod) bool {
	if r.explained != nil {
		return snapshot.NameOf(pod) == snapshot.NameOf(r.explained)
	}
	name := strings.TrimPrefix(r.in.Why, pod.Namespace+"/")
	return r.in.Why != "" && (name == pod.Name || name == workload.Of(pod).Name)
}

func (r *run) start(ctx context.Context) (err error) {
	p, registry := r.plan, r.setup.registry
	opts := dryrun.Options{
		Config: r.setup.config, Registry: registry, Objects: p.cluster.Objects(), Seed: r.in.Seed, Explain: r.explains,
	}
	for _, pod := range p.pods {
		opts.Objects = append(opts.Objects, pod.Pod)
	}
	if r.setup.readsPodMetrics {
		// The scheduler learns what a workload uses from the pods that the new ones replace.
		opts.Load, opts.Replaced = p.load.Measured, p.replacedPods()
	} else if len(r.setup.loadPlugins) > 0 {
		opts.Load = new(*p.load.Measured)
		opts.Load.Nodes = p.load.Remaining
	}
	if r.scheduler, err = dryrun.Start(ctx, opts); err != nil {
		return err
	}
	r.results, r.placedAgain, r.before = map[*newPod]*podResult{}, map[types.NamespacedName]*newPod{}, r.requestsByNode()
	r.hasCustomPlugins = slices.ContainsFunc(registry.Names(), registry.IsCustom)
	if opts.Load != nil {
		r.noteMissingLoad(r.scheduler.LoadStatus)
	}
	if len(opts.Replaced) == 0 {
		return nil
	}
	return r.scheduler.SetLoad(ctx, p.load.Remaining)
}

// retry tries Pending pods again for as long as other pods, or a new reading of the load, may have made a node fit them.
func (r *run) retry(ctx context.Context, queue [][]*newPod) (err error) {
	for retried, measured := true, false; retried || measured; {
		retried = false
		for _, pods := range queue {
			if slices.ContainsFunc(pods, func(pod *newPod) bool { return r.isWorthRetrying(pod) || measured && r.results[pod].rejectedForLoad }) {
				if err := r.try(ctx, pods); err != nil {
					return err
				}
				retried = true
			}
		}
		if measured = false; !retried {
			if measured, err = r.measureAgain(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// queue has the pods in the scheduler's order. Each item is one pod, or all the pods of one group.
func (r *run) queue() (queue [][]*newPod) {
	pods, own := slices.DeleteFunc(slices.Clone(r.pods), func(pod *newPod) bool { return r.results[pod] != nil }), map[*corev1.Pod]*newPod{}
	for _, pod := range pods {
		own[pod.Pod] = pod
	}
	for _, pods := range r.scheduler.Queue(apiPods(pods)) {
		item := make([]*newPod, len(pods))
		for i, pod := range pods {
			item[i] = own[pod]
		}
		queue = append(queue, item)
	}
	return queue
}

func apiPods(pods []*newPod) []*corev1.Pod {
	plain := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		plain[i] = pod.Pod
	}
	return plain
}

func (r *run) isWorthRetrying(pod *newPod) bool {
	return r.results[pod].retryable && r.results[pod].placedAtLastAttempt < r.placed
}

// try runs one scheduling cycle for those of the pods that have no node yet.
func (r *run) try(ctx context.Context, pods []*newPod) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *newPod) bool { return r.results[pod] != nil && r.results[pod].node != "" })
	if len(pods) == 1 && r.repeatsRejection(pods[0]) {
		r.results[pods[0]] = r.results[r.lastRejected]
		return nil
	}
	var created []*newPod
	for _, pod := range pods {
		blocker := r.blocker(pod)
		r.results[pod] = &podResult{blocker: blocker, retryable: blocker != nil, placedAtLastAttempt: r.placed}
		if blocker == nil {
			created = append(created, pod)
		} else {
			r.record(pod, dryrun.Attempt{Reason: string(PendingNotCreated), Message: fmt.Sprintf("its StatefulSet creates it only once %s is ready", blocker.Name)})
		}
	}
	if len(created) == 0 {
		return nil
	}
	attempts, err := r.scheduler.Schedule(ctx, apiPods(created)...)
	for i, a := range attempts {
		r.record(created[i], a)
	}
	return err
}

// repeatsRejection reports whether the filters have just rejected an identical pod on every node, and nothing has
// changed since. It spares a cycle for each of the replicas that are left once the cluster is full.
func (r *run) repeatsRejection(pod *newPod) bool {
	last := r.lastRejected
	// A custom plugin could tell the pods apart by name, and a group's pods have no result of their own.
	return last != nil && last.workload == pod.workload && pod.predecessor == nil && pod.workload.hasIdenticalPods() &&
		pod != r.explained && pod.Spec.SchedulingGroup == nil && !r.hasCustomPlugins
}

func (r *run) record(pod *newPod, a dryrun.Attempt) {
	result := r.results[pod]
	r.lastRejected = nil
	result.node, result.tied, result.waited, result.mayPreempt = a.Node, a.Tied, a.Waited, a.MayPreempt
	if a.Reason != "" {
		result.pending = newPending(PendingReason(a.Reason), a.Message)
	}
	if a.Node != "" {
		r.placed++
		if a.Batchable && a.Examined < len(r.before) && pod.workload.replicas > 1 {
			r.notes.aboutf(pod.workload, NoteBatching, "%s scored a new sample of the nodes for each pod. In a real cluster, it reuses one sample "+
				"for identical pods that arrive together, and so may use fewer nodes.", r.setup.label)
		}
		if r.measurements > 0 {
			r.notes.aboutf(pod.workload, NoteLoad, "%s placed some pods only after earlier ones had been measured. Until then they are Pending.", r.setup.label)
		}
	} else if a.NoNodeFits {
		r.lastRejected = pod
		// Only these two can come to accept a node because of a pod that was added.
		result.retryable = a.RejectedBy.HasAny(names.InterPodAffinity, names.PodTopologySpread)
		result.rejectedForLoad = a.RejectedBy.HasAny(r.setup.loadPlugins...)
	}
	if pod == r.explained {
		r.why = &Decision{
			Pod: r.describe(pod), Examined: a.Feasible + len(a.Rejections), Feasible: a.Feasible,
			Rejections: groupRejections(a.Rejections), Leaders: append([]dryrun.NodeScore{}, a.Ranking[:min(len(a.Ranking), maxLeaders)]...),
		}
	}
}

func (r *run) notePreemption() {
	for _, pod := range r.pods {
		if r.results[pod].mayPreempt {
			r.notes.aboutf(pod.workload, NotePreemption, "%s may evict pods of lower priority to place the Pending ones; that is not modelled.", r.setup.label)
		}
	}
}

// blocker returns the pod that keeps this one from being created, or nil.
func (r *run) blocker(pod *newPod) *newPod {
	switch earlier := r.results[pod.after]; {
	case earlier == nil: // There is none, or it has not had its turn.
		return pod.after
	case earlier.node == "", len(r.scheduler.AwaitedPlugins(pod.after.Pod)) > 0:
		return cmp.Or(earlier.blocker, pod.after)
	}
	return nil
}

// endWaits makes Pending each pod that a permit plugin still holds back, or has rejected, once every pod has been tried.
func (r *run) endWaits(ctx context.Context) error {
	for _, pod := range r.pods {
		rejection, err := r.scheduler.EndWait(ctx, pod.Pod)
		if err != nil {
			return err
		}
		if rejection == "" {
			continue
		}
		r.placed--
		r.results[pod] = &podResult{pending: newPending(PendingUnschedulable, rejection)}
		if pod == r.explained {
			r.why.Pod = r.describe(pod)
		}
		r.notes.aboutf(pod.workload, NotePermit, "A permit plugin of %s had not allowed the pods when all had been tried. "+
			"They held their nodes until then. In a real cluster, the plugin may allow them later.", r.setup.label)
	}
	return nil
}
