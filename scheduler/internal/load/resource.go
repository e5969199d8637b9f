package load

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Resource is a resource whose usage is measured.
type Resource int

// The measured resources.
const (
	CPU Resource = iota
	Memory
)

// Resources lists every Resource.
var Resources = [...]Resource{CPU, Memory}

// Amounts has millicores at CPU and bytes at Memory.
type Amounts [len(Resources)]float64

// Name returns the resource's name in a ResourceList.
func (r Resource) Name() corev1.ResourceName {
	return [...]corev1.ResourceName{CPU: corev1.ResourceCPU, Memory: corev1.ResourceMemory}[r]
}

// Amount converts a quantity. It is capped far above any node's size, because the API accepts values that overflow an int64.
func (r Resource) Amount(q resource.Quantity) float64 {
	const maxCores, maxBytes = 1e9, 1e18
	switch approximate := q.AsApproximateFloat64(); {
	case r == Memory:
		return min(approximate, maxBytes)
	case math.Abs(approximate) > maxCores:
		return math.Copysign(1000*maxCores, approximate)
	default:
		return float64(q.MilliValue())
	}
}

// Percent returns how much of a node's capacity a sample shows in use. It returns false if the sample does not say.
func (r Resource) Percent(sample Sample) (float64, bool) {
	switch {
	case r == CPU:
		return sample.Percent, true
	case sample.MemoryPercent != nil:
		return *sample.MemoryPercent, true
	default:
		return 0, false
	}
}

// Capacity returns the amounts that a node's percentages refer to. They are at least 1, so any pod overfills a node that reports none.
func Capacity(node *corev1.Node) Amounts {
	return Amounts{CPU: max(CPU.capacity(node), 1), Memory: max(Memory.capacity(node), 1)}
}

func (r Resource) capacity(node *corev1.Node) float64 {
	amount, ok := node.Status.Capacity[r.Name()]
	if !ok {
		amount = node.Status.Allocatable[r.Name()]
	}
	return r.Amount(amount)
}

// AmountsOf converts the CPU and memory of a list.
func AmountsOf(list corev1.ResourceList) Amounts {
	return Amounts{CPU: CPU.Amount(list[corev1.ResourceCPU]), Memory: Memory.Amount(list[corev1.ResourceMemory])}
}

// Plus returns the sums.
func (a Amounts) Plus(b Amounts) Amounts {
	return Amounts{a[CPU] + b[CPU], a[Memory] + b[Memory]}
}

// Minus returns the differences.
func (a Amounts) Minus(b Amounts) Amounts {
	return Amounts{a[CPU] - b[CPU], a[Memory] - b[Memory]}
}

// Max returns the larger amount of each resource.
func (a Amounts) Max(b Amounts) Amounts {
	return Amounts{max(a[CPU], b[CPU]), max(a[Memory], b[Memory])}
}

// Min returns the smaller amount of each resource.
func (a Amounts) Min(b Amounts) Amounts {
	return Amounts{min(a[CPU], b[CPU]), min(a[Memory], b[Memory])}
}

// DividedBy divides each amount by n.
func (a Amounts) DividedBy(n float64) Amounts {
	return Amounts{a[CPU] / n, a[Memory] / n}
}
