package load

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ErrNoData is wrapped by the error of a source that answered, but about none of the nodes or pods.
var ErrNoData = errors.New("no usable measurement")

// Source measures the load of nodes.
type Source interface {
	// Fetch returns a sample for each of the nodes that it has one for, by node name.
	// It returns both samples and an error if it could read the CPU load but not the memory.
	Fetch(ctx context.Context, nodes []*corev1.Node) (map[string]Sample, error)
}

// Sample is one measurement of one node.
type Sample struct {
	// Percent is the CPU in use, as a percentage of the node's capacity.
	Percent float64
	// Time is when the measurement ended. The sample's age is counted from here.
	Time time.Time
	// Since is when it began. It shows in full only the pods that were running by then.
	Since time.Time
	// MemoryPercent is the memory in use, as a percentage of the node's capacity. It is nil if the source gave none.
	MemoryPercent *float64
	// Deviation and MemoryDeviation are the standard deviations of the two percentages. Only a load-watcher gives them.
	Deviation, MemoryDeviation *float64
}

// PodSource is a Source that also measures pods.
type PodSource interface {
	// FetchPods returns a sample for each pod that it has one for.
	FetchPods(ctx context.Context) (*PodSamples, error)
}

// PodSamples are the result of one FetchPods.
type PodSamples struct {
	ByName map[types.NamespacedName]PodSample
	// Interval is how long the source takes to renew its samples.
	Interval time.Duration
}

// PodSample is one measurement of one pod.
type PodSample struct {
	CPUMillis, MemoryBytes float64
	// Time and Since are as in Sample.
	Time, Since time.Time
}

// CapacityMillis returns the millicores that a node's percentages refer to.
func CapacityMillis(node *corev1.Node) float64 {
	cpu, ok := node.Status.Capacity[corev1.ResourceCPU]
	if !ok {
		cpu = node.Status.Allocatable[corev1.ResourceCPU]
	}
	return float64(cpu.MilliValue())
}

// CapacityBytes returns the bytes of memory that a node's percentages refer to.
func CapacityBytes(node *corev1.Node) float64 {
	memory, ok := node.Status.Capacity[corev1.ResourceMemory]
	if !ok {
		memory = node.Status.Allocatable[corev1.ResourceMemory]
	}
	return memory.AsApproximateFloat64()
}
