package fastpath

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Few workloads have equal requests, so cached results of the resource plugins would seldom be used twice.
// This file works on a dense copy of the nodes' amounts instead. It is the one place that repeats upstream's arithmetic.

// amounts are CPU, memory and ephemeral storage.
type amounts [3]int64

func amountsOf(r fwk.Resource) amounts {
	return amounts{r.GetMilliCPU(), r.GetMemory(), r.GetEphemeralStorage()}
}

// requests are those of a pod, or of a node's pods. nonZero has upstream's defaults for missing CPU and memory.
type requests struct {
	requested amounts
	nonZero   [2]int64
}

type nodeResources struct {
	requests
	allocatable amounts
	atPodLimit  bool
}

func resourcesOf(node *framework.NodeInfo) nodeResources {
	used := requests{amountsOf(node.Requested), [2]int64{node.NonZeroRequested.MilliCPU, node.NonZeroRequested.Memory}}
	return nodeResources{used, amountsOf(node.Allocatable), len(node.Pods) >= node.Allocatable.AllowedPodNumber}
}

// requestsOf returns nil if anything but the containers' specs and the overhead counts. The plugins differ in how they add up the rest.
func requestsOf(pod *corev1.Pod) (_ *requests, hasScalars bool) {
	status := &pod.Status
	if pod.Spec.Resources != nil || status.Resources != nil ||
		len(status.ContainerStatuses)+len(status.InitContainerStatuses)+len(status.AllocatedResources)+len(status.NodeAllocatableResourceClaimStatuses) > 0 {
		return nil, false
	}
	sum := (&framework.PodInfo{Pod: pod}).CalculateResource()
	return &requests{amountsOf(sum.Resource), [2]int64{sum.Non0CPU, sum.Non0Mem}}, len(sum.Resource.GetScalarResources()) > 0
}

// shortfallValues is the number of values that shortfall can have.
const shortfallValues = 2 << (2 * len(amounts{}))

// shortfall is equal for nodes that NodeResourcesFit passes, or rejects for the same reasons.
func (n *nodeResources) shortfall(pod *requests) (bits int32) {
	if n.atPodLimit {
		bits = 1
	}
	for r := range pod.requested {
		if wanted := pod.requested[r]; wanted > 0 && wanted > n.allocatable[r]-n.requested[r] {
			if bits |= 2 << (2 * r); wanted > n.allocatable[r] {
				bits |= 4 << (2 * r)
			}
		}
	}
	return bits
}

// formula returns a plugin's score for a node.
type formula func(node *nodeResources, pod *requests) int64

// formulaFor returns nil unless args are those of a resource plugin that scores CPU and memory alone, on a straight line.
func formulaFor(args runtime.Object) formula {
	isCPUAndMemory := func(r []config.ResourceSpec) bool {
		return len(r) == 2 && r[0].Name == string(corev1.ResourceCPU) && r[1].Name == string(corev1.ResourceMemory)
	}
	switch args := args.(type) {
	case *config.NodeResourcesBalancedAllocationArgs:
		if isCPUAndMemory(args.Resources) {
			return balanceGained
		}
	case *config.NodeResourcesFitArgs:
		if s := args.ScoringStrategy; isCPUAndMemory(s.Resources) && (s.Type == config.LeastAllocated || s.Type == config.MostAllocated) {
			return meanShare([2]int64{s.Resources[0].Weight, s.Resources[1].Weight}, s.Type == config.LeastAllocated)
		}
	}
	return nil
}

// meanShare is the weighted mean of the shares that would be requested, or else of those that would be free.
func meanShare(weights [2]int64, free bool) formula {
	return func(node *nodeResources, pod *requests) int64 {
		var sum, weight int64
		for r := range weights {
			if whole := node.allocatable[r]; whole != 0 {
				part := min(node.nonZero[r]+pod.nonZero[r], whole)
				if free {
					part = whole - part
				}
				sum, weight = sum+weights[r]*(part*fwk.MaxScore/whole), weight+weights[r]
			}
		}
		return sum / max(weight, 1)
	}
}

// balanceGained is how much closer the pod brings the requested shares of CPU and memory.
func balanceGained(node *nodeResources, pod *requests) int64 {
	if pod.requested[0] == 0 && pod.requested[1] == 0 {
		return 0
	}
	const half = fwk.MaxScore / 2
	return half + (half+node.balance(pod.requested[0], pod.requested[1])-node.balance(0, 0))/2
}

func (n *nodeResources) balance(moreCPU, moreMemory int64) int64 {
	if n.allocatable[0] == 0 || n.allocatable[1] == 0 {
		return fwk.MaxScore
	}
	cpu := float64(min(n.requested[0]+moreCPU, n.allocatable[0])) / float64(n.allocatable[0])
	memory := float64(min(n.requested[1]+moreMemory, n.allocatable[1])) / float64(n.allocatable[1])
	return int64((1 - math.Abs((cpu-memory)/2)) * float64(fwk.MaxScore))
}
