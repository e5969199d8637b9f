package targetloadpacking

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// warmUpTime is how long a container must have run before its samples count as its usual usage.
// Until then it may be busy starting, or may not have any traffic yet.
const warmUpTime = 30 * time.Second

// observer makes an observedModel from each refresh.
type observer struct {
	spec       specPredictor
	podLister  corelisters.PodLister
	nodeLister corelisters.NodeLister

	// mu guards the fields below. Checkpoints are saved and restored between refreshes.
	mu      sync.Mutex
	history history
	nodes   map[string]*observedNode
	pods    map[types.UID]*observedPod
	// removed are the pods that have left a node, for as long as its sample may include them.
	removed []removedPod
}

// observedNode is a node at the last refresh.
type observedNode struct {
	uid      types.UID
	capacity load.Amounts
	// sample is the last one, however old. It is nil if there has been none.
	sample *load.Sample
	// explained is what the pods used during a fresh sample. Those that started or left meanwhile used at most uncertain.
	explained, uncertain load.Amounts
	// unexplained is the measured usage that is no pod's. It is nil if there has been no sample.
	unexplained *load.Amounts
}

// observedPod is a pod on a node, at the last refresh.
type observedPod struct {
	*corev1.Pod
	// These follow from the pod alone, so they are worked out only when it changes.
	keys    historyKeys
	demands demands
	// started is when the pod began to run, and warm is when its samples begin to show its usual usage.
	started, warm  time.Time
	running, ready bool

	generation int64
	node       *observedNode
	// used is zero unless the pod is sampled. expected is what the pod adds to its node's load.
	used, expected load.Amounts
	sampled        bool
	// starting is true until a sample shows what the pod uses once it has started, or until such a sample is overdue.
	starting bool
}

type removedPod struct {
	node     string
	expected load.Amounts
	noticed  time.Time
}

func newObserver(spec specPredictor, pods corelisters.PodLister, nodes corelisters.NodeLister) *observer {
	return &observer{spec: spec, podLister: pods, nodeLister: nodes, history: history{}, pods: map[types.UID]*observedPod{}}
}

func (o *observer) refresh(snapshot *load.Snapshot) model {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.observeNodes(snapshot)
	pods := o.observePods(snapshot)
	o.recordRemovedPods(snapshot)
	o.history.record(pods, snapshot.Time)
	m := &observedModel{spec: o.spec, peaks: o.history.peaks(), placed: make(map[types.UID]load.Amounts, len(pods))}
	for _, pod := range pods {
		pod.expected = m.expectedUsage(pod)
		m.placed[pod.UID] = pod.expected
		pod.node.account(pod)
	}
	m.unexplained = o.unexplainedUsage(snapshot)
	return m
}

// expectedUsage is the pod's prediction, or its measured usage if that is higher.
// A pod that has long run without pod metrics, and has no history, is counted as with prediction: Declared.
func (m *observedModel) expectedUsage(pod *observedPod) load.Amounts {
	switch _, peak, known := m.peakOf(pod.keys); {
	case pod.starting:
		return peak.starting(pod.demands).whileStarting().Max(pod.used)
	case known || pod.sampled:
		return peak.typical(pod.demands).Max(pod.used)
	}
	expected := pod.demands.requests
	if sample := pod.node.sample; sample != nil && !load.IsUnmeasured(pod.Pod, *sample) {
		for _, r := range load.Resources {
			if _, ok := r.Percent(*sample); ok {
				expected[r] = 0 // It is part of the node's unexplained usage.
			}
		}
	}
	return expected
}

func (o *observer) observeNodes(snapshot *load.Snapshot) {
	all, _ := o.nodeLister.List(labels.Everything()) // Listing a cache cannot fail.
	nodes := make(map[string]*observedNode, len(all))
	for _, node := range all {
		observed := &observedNode{uid: node.UID, capacity: load.Capacity(node)}
		if last := o.nodes[node.Name]; last != nil && last.uid == node.UID {
			// A node's load does not go away with its metrics. An overloaded kubelet may be why they stopped.
			observed.sample, observed.unexplained = last.sample, last.unexplained
		}
		if sample, fresh := snapshot.Samples[node.Name]; fresh {
			observed.sample = &sample
		}
		nodes[node.Name] = observed
	}
	o.nodes = nodes
}

func (o *observer) observePods(snapshot *load.Snapshot) []*observedPod {
	all, _ := o.podLister.List(labels.Everything())
	pods := make([]*observedPod, 0, len(all))
	for _, pod := range all {
		node := o.nodes[pod.Spec.NodeName]
		if node == nil || podutil.IsPodTerminal(pod) {
			continue
		}
		observed := o.pods[pod.UID]
		if observed == nil || observed.Pod != pod {
			observed = newObservedPod(pod, o.spec)
			o.pods[pod.UID] = observed
		}
		observed.observe(snapshot, node)
		pods = append(pods, observed)
	}
	return pods
}

func newObservedPod(pod *corev1.Pod, spec specPredictor) *observedPod {
	p := &observedPod{Pod: pod, keys: keysOf(pod), demands: spec.demandsOf(pod), ready: true}
	p.started, p.running = load.RunningSince(pod)
	lastStart := p.started
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		p.ready = p.ready && status.Ready
		if running := status.State.Running; running != nil && running.StartedAt.After(lastStart) {
			lastStart = running.StartedAt.Time // It has restarted.
		}
	}
	p.warm = lastStart.Add(warmUpTime)
	return p
}

// hasStartedBy reports whether the pod is Ready, and had run for warmUpTime at the given time.
func (p *observedPod) hasStartedBy(since time.Time) bool {
	return p.ready && !since.Before(p.warm)
}

func (p *observedPod) observe(snapshot *load.Snapshot, node *observedNode) {
	p.generation, p.node = snapshot.Generation, node
	sample, ok := snapshot.Pod(p.UID)
	if used := (load.Amounts{load.CPU: sample.CPUMillis, load.Memory: sample.MemoryBytes}); ok && node.isPlausible(used) {
		p.used, p.sampled, p.starting = used, true, !p.hasStartedBy(sample.Since)
	} else {
		p.used, p.sampled, p.starting = load.Amounts{}, false, !load.IsDueASample(p.Pod, snapshot.Time)
	}
	p.starting = p.starting && p.DeletionTimestamp == nil
}

// isPlausible keeps a wrong sample from being a workload's peak for hours. A rate over a short window can overshoot the capacity a little.
func (n *observedNode) isPlausible(used load.Amounts) bool {
	return used[load.CPU] <= 2*n.capacity[load.CPU] && used[load.Memory] <= 2*n.capacity[load.Memory]
}

func (o *observer) recordRemovedPods(snapshot *load.Snapshot) {
	for uid, pod := range o.pods {
		if pod.generation != snapshot.Generation {
			o.removed = append(o.removed, removedPod{pod.Spec.NodeName, pod.expected, snapshot.Time})
			delete(o.pods, uid)
		}
	}
	o.removed = slices.DeleteFunc(o.removed, func(pod removedPod) bool {
		sample, ok := snapshot.Samples[pod.node]
		return !ok || sample.Since.After(pod.noticed) || o.nodes[pod.node] == nil
	})
	for _, pod := range o.removed {
		o.nodes[pod.node].uncertain = o.nodes[pod.node].uncertain.Plus(pod.expected)
	}
}

// account adds what a pod used during the node's sample.
func (n *observedNode) account(pod *observedPod) {
	switch {
	case n.sample == nil || !pod.running || pod.started.After(n.sample.Time):
	case pod.started.After(n.sample.Since):
		n.uncertain = n.uncertain.Plus(pod.expected)
	case pod.sampled:
		n.explained = n.explained.Plus(pod.used)
	default:
		n.explained = n.explained.Plus(pod.expected)
	}
}

// unexplainedUsage subtracts from each fresh sample what the node's pods used.
//
// A pod that started or left during the sample used an unknown part of its usual amount, so the result is known
// only within a range. The last result is kept if it is in that range. Otherwise a rollout would count pods twice.
func (o *observer) unexplainedUsage(snapshot *load.Snapshot) map[string]load.Amounts {
	unexplained := make(map[string]load.Amounts, len(o.nodes))
	for name, node := range o.nodes {
		if sample, fresh := snapshot.Samples[name]; fresh {
			var amounts load.Amounts
			for _, r := range load.Resources {
				percent, _ := r.Percent(sample)
				rest := percent/100*node.capacity[r] - node.explained[r]
				if last := node.unexplained; last != nil {
					rest = min(max(last[r], rest-node.uncertain[r]), rest)
				}
				amounts[r] = max(rest, 0)
			}
			node.unexplained = &amounts
		}
		unexplained[name] = ptr.Deref(node.unexplained, load.Amounts{})
	}
	return unexplained
}
