package targetloadpacking

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// warmUpTime is how long a container must have run before its samples count as its usual usage.
// Until then it may be busy starting, or may not have any traffic yet.
const warmUpTime = 30 * time.Second

// observer makes an observedModel from each refresh.
type observer struct {
	pods  corelisters.PodLister
	nodes corelisters.NodeLister

	// mu guards the fields below. Checkpoints are saved and restored between refreshes.
	mu      sync.Mutex
	history history
	last    *observedModel
	// measured has each node's last sample, however old.
	measured map[string]measuredNode
	// removed are the pods that have left a node, for as long as its sample may include them.
	removed []removedPod
}

type measuredNode struct {
	load.Sample
	uid types.UID
}

type removedPod struct {
	placedPod
	noticed time.Time
}

// observedPod is a pod on a node, at one refresh.
type observedPod struct {
	*corev1.Pod
	keys historyKeys
	// used is zero unless the pod is sampled.
	used    load.Amounts
	sampled bool
	// starting is true until a sample shows what the pod uses once it has started, or until such a sample is overdue.
	starting bool
}

func newObserver(spec specPredictor, pods corelisters.PodLister, nodes corelisters.NodeLister) *observer {
	return &observer{pods: pods, nodes: nodes, history: history{}, measured: map[string]measuredNode{}, last: &observedModel{spec: spec}}
}

func (o *observer) refresh(snapshot *load.Snapshot) model {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.recordNodes(snapshot)
	pods := o.observePods(snapshot)
	o.history.record(pods, snapshot.Time)
	m := &observedModel{spec: o.last.spec, peaks: o.history.peaks(), placed: make(map[types.UID]placedPod, len(pods))}
	for _, pod := range pods {
		m.placed[pod.UID] = placedPod{pod.Spec.NodeName, m.expectedUsage(pod, o.measured)}
	}
	o.recordRemovedPods(m, snapshot)
	m.unexplained = o.unexplainedUsage(m, pods, snapshot)
	o.last = m
	return m
}

// expectedUsage is the pod's prediction, or its measured usage if that is higher.
// A pod that has long run without pod metrics, and has no history, is counted as with prediction: Declared.
func (m *observedModel) expectedUsage(pod observedPod, measured map[string]measuredNode) load.Amounts {
	switch _, peak, known := m.peakOf(pod.keys); {
	case pod.starting:
		return m.starting(pod.Pod, peak).whileStarting().Max(pod.used)
	case known || pod.sampled:
		return m.typical(pod.Pod, peak).Max(pod.used)
	}
	expected := podRequests(pod.Pod)
	if node, ok := measured[pod.Spec.NodeName]; ok && !load.IsUnmeasured(pod.Pod, node.Sample) {
		for _, r := range load.Resources {
			if _, ok := r.Percent(node.Sample); ok {
				expected[r] = 0 // It is part of the node's unexplained usage.
			}
		}
	}
	return expected
}

func (o *observer) recordNodes(snapshot *load.Snapshot) {
	maps.DeleteFunc(o.measured, func(name string, last measuredNode) bool {
		node, err := o.nodes.Get(name)
		return err != nil || node.UID != last.uid
	})
	for name, sample := range snapshot.Samples {
		if node, err := o.nodes.Get(name); err == nil {
			o.measured[name] = measuredNode{sample, node.UID}
		}
	}
}

func (o *observer) observePods(snapshot *load.Snapshot) []observedPod {
	all, _ := o.pods.List(labels.Everything()) // Listing a cache cannot fail.
	pods := make([]observedPod, 0, len(all))
	for _, pod := range all {
		node, err := o.nodes.Get(pod.Spec.NodeName)
		if err != nil || podutil.IsPodTerminal(pod) {
			continue
		}
		observed := observedPod{Pod: pod, keys: keysOf(pod), starting: !load.IsDueASample(pod, snapshot.Time)}
		sample, ok := snapshot.Pod(pod.UID)
		if used := (load.Amounts{load.CPU: sample.CPUMillis, load.Memory: sample.MemoryBytes}); ok && isPlausible(used, node) {
			observed.used, observed.sampled, observed.starting = used, true, !hasStartedBy(pod, sample.Since)
		}
		observed.starting = observed.starting && pod.DeletionTimestamp == nil
		pods = append(pods, observed)
	}
	return pods
}

// isPlausible keeps a wrong sample from being a workload's peak for hours. A rate over a short window can overshoot the capacity a little.
func isPlausible(used load.Amounts, node *corev1.Node) bool {
	capacity := load.Capacity(node)
	return used[load.CPU] <= 2*capacity[load.CPU] && used[load.Memory] <= 2*capacity[load.Memory]
}

// hasStartedBy reports whether the pod is Ready, and had run for warmUpTime at the given time.
func hasStartedBy(pod *corev1.Pod, since time.Time) bool {
	started, _ := load.RunningSince(pod)
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		if !status.Ready {
			return false
		}
		if running := status.State.Running; running != nil && running.StartedAt.After(started) {
			started = running.StartedAt.Time // It has restarted.
		}
	}
	return since.Sub(started) >= warmUpTime
}

func (o *observer) recordRemovedPods(m *observedModel, snapshot *load.Snapshot) {
	for uid, pod := range o.last.placed {
		if _, stays := m.placed[uid]; !stays {
			o.removed = append(o.removed, removedPod{pod, snapshot.Time})
		}
	}
	o.removed = slices.DeleteFunc(o.removed, func(d removedPod) bool {
		sample, ok := snapshot.Samples[d.node]
		return !ok || sample.Since.After(d.noticed)
	})
}

// unexplainedUsage subtracts from each node's sample what its pods used.
//
// A pod that started or left during the sample used an unknown part of its usual amount, so the result is known
// only within a range. The last result is kept if it is in that range. Otherwise a rollout would count pods twice.
func (o *observer) unexplainedUsage(m *observedModel, pods []observedPod, snapshot *load.Snapshot) map[string]load.Amounts {
	explained, uncertain := make(map[string]load.Amounts, len(snapshot.Samples)), map[string]load.Amounts{}
	for _, d := range o.removed {
		uncertain[d.node] = uncertain[d.node].Plus(d.expected)
	}
	for _, pod := range pods {
		node := pod.Spec.NodeName
		sample := snapshot.Samples[node]
		switch started, running := load.RunningSince(pod.Pod); {
		case !running || started.After(sample.Time):
		case started.After(sample.Since):
			uncertain[node] = uncertain[node].Plus(m.placed[pod.UID].expected)
		case pod.sampled:
			explained[node] = explained[node].Plus(pod.used)
		default:
			explained[node] = explained[node].Plus(m.placed[pod.UID].expected)
		}
	}

	unexplained := make(map[string]load.Amounts, len(o.measured))
	for name := range o.measured {
		last, hasLast := o.last.unexplained[name]
		sample, fresh := snapshot.Samples[name]
		node, err := o.nodes.Get(name)
		if !fresh || err != nil {
			unexplained[name] = last // A node's load does not go away with its metrics. An overloaded kubelet may be why they stopped.
			continue
		}
		capacity, amounts := load.Capacity(node), load.Amounts{}
		for _, r := range load.Resources {
			percent, _ := r.Percent(sample)
			rest := percent/100*capacity[r] - explained[name][r]
			if hasLast {
				rest = min(max(last[r], rest-uncertain[name][r]), rest)
			}
			amounts[r] = max(rest, 0)
		}
		unexplained[name] = amounts
	}
	return unexplained
}
