package load

import (
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
)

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
