package load

import (
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// NodeCache has a value for each node, until the node or its pods change. A plugin makes a new one at each
// refresh, so that it visits a node's pods once and not for every pod that it schedules. The zero value is empty.
type NodeCache[T any] struct {
	byName sync.Map
	bySlot []nodeCacheEntry[T]
}

// SlottedNode is a node that the fast path passes, never to two calls at once.
// Reading a node's name and hashing it would take several times as long as scoring the node.
type SlottedNode interface {
	// Slot returns a small index that no other node has at present, and the node's generation.
	Slot() (index int, generation int64)
}

type nodeCacheEntry[T any] struct {
	generation int64
	value      T
}

// Get returns the node's value, which it computes if it has to. It is safe for concurrent use.
func (c *NodeCache[T]) Get(state fwk.CycleState, node fwk.NodeInfo, compute func(fwk.NodeInfo) T) *T {
	// While the scheduler tries a PodGroup, it adds the group's pods to nodes and leaves their generations unchanged.
	if state.IsPodGroupSchedulingCycle() {
		return new(compute(node))
	}
	if slotted, ok := node.(SlottedNode); ok {
		index, generation := slotted.Slot()
		if missing := index + 1 - len(c.bySlot); missing > 0 {
			c.bySlot = append(c.bySlot, make([]nodeCacheEntry[T], missing)...)
		}
		// No two nodes have the same generation, and none has 0.
		entry := &c.bySlot[index]
		if entry.generation != generation {
			*entry = nodeCacheEntry[T]{generation, compute(node)}
		}
		return &entry.value
	}
	name := node.Node().Name
	cached, _ := c.byName.Load(name)
	entry, ok := cached.(*nodeCacheEntry[T])
	if !ok || entry.generation != node.GetGeneration() {
		entry = &nodeCacheEntry[T]{node.GetGeneration(), compute(node)}
		c.byName.Store(name, entry)
	}
	return &entry.value
}

// PodCache has a value for the last pod. That is enough, because a scheduling
// cycle asks about one pod for every node. The zero value is empty.
type PodCache[T any] struct {
	last atomic.Pointer[podCacheEntry[T]]
}

type podCacheEntry[T any] struct {
	pod   *corev1.Pod
	value T
}

// Get returns the pod's value, which it computes if it has to. It is safe for concurrent use.
func (c *PodCache[T]) Get(pod *corev1.Pod, compute func(*corev1.Pod) T) T {
	entry := c.last.Load()
	if entry == nil || entry.pod != pod {
		entry = &podCacheEntry[T]{pod, compute(pod)}
		c.last.Store(entry)
	}
	return entry.value
}
