package targetloadpacking

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

// prediction is what a pod is expected to use.
type prediction struct {
	load.Amounts
	// startupCPU is what the pod may use until it has started. Filter leaves it out for the pod
	// being scheduled, because a pod that gets less CPU only starts more slowly.
	startupCPU float64
	// source says where the prediction comes from. basis says so in words, for the pod's event.
	source placement.Source
	basis  string
	// raisedForStartup is true if the pod's init containers or its workload's start-up memory need more than the basis gives.
	raisedForStartup bool
}

func (p prediction) whileStarting() load.Amounts {
	return p.Max(load.Amounts{load.CPU: p.startupCPU})
}

func (p prediction) describe(withMemory bool) string {
	amounts := fmt.Sprintf("%.0fm CPU", math.Ceil(p.Amounts[load.CPU]))
	if withMemory {
		amounts += fmt.Sprintf(" and %.0fMi of memory", math.Ceil(p.Amounts[load.Memory]/(1<<20)))
	}
	message := fmt.Sprintf("%s predicts that this pod uses %s, from %s", Name, amounts, p.basis)
	if p.raisedForStartup {
		message += "; the prediction was raised to its init containers' requests, or to the memory that its workload has needed to start"
	}
	return message
}

// specPredictor predicts a pod's usage from its spec.
type specPredictor struct {
	multiplier float64
	// defaults are for a container with neither a request nor a limit.
	defaults load.Amounts
}

// limitsFirst predicts each container at its limit or, without one, at a multiple of its request.
func (p specPredictor) limitsFirst(pod *corev1.Pod) load.Amounts {
	return sumOverContainers(pod, p.defaults, func(resources *corev1.ResourceRequirements, r load.Resource) (float64, bool) {
		if limit, limited := limitOf(resources, r); limited {
			return limit, true
		}
		request, requested := requestOf(resources, r)
		return math.Round(request * p.multiplier), requested
	})
}

// requestsFirst predicts each container at a multiple of its request, capped by its limit.
func (p specPredictor) requestsFirst(pod *corev1.Pod) load.Amounts {
	return sumOverContainers(pod, p.defaults, func(resources *corev1.ResourceRequirements, r load.Resource) (float64, bool) {
		limit, limited := limitOf(resources, r)
		request, requested := requestOf(resources, r)
		if request = math.Round(request * p.multiplier); limited && (!requested || limit < request) {
			return limit, true
		}
		return request, requested
	})
}

func podRequests(pod *corev1.Pod) load.Amounts {
	return sumOverContainers(pod, load.Amounts{}, requestOf)
}

// initRequests are what the pod requests while its init containers run. They are zero once those have finished.
func initRequests(pod *corev1.Pod) (amounts load.Amounts) {
	if _, running := load.RunningSince(pod); running || !slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return !podutil.IsRestartableInitContainer(&c) }) {
		return amounts
	}
	initializing := &corev1.Pod{Spec: corev1.PodSpec{InitContainers: pod.Spec.InitContainers, Overhead: pod.Spec.Overhead}}
	return load.AmountsOf(resourcehelper.PodRequests(initializing, resourcehelper.PodResourcesOptions{}))
}

// podLimits is infinite for a resource in which some container has no limit.
func podLimits(pod *corev1.Pod) load.Amounts {
	return sumOverContainers(pod, load.Amounts{math.Inf(1), math.Inf(1)}, limitOf)
}

func requestOf(resources *corev1.ResourceRequirements, r load.Resource) (float64, bool) {
	request, ok := resources.Requests[r.Name()]
	return r.Amount(request), ok
}

func limitOf(resources *corev1.ResourceRequirements, r load.Resource) (float64, bool) {
	limit, ok := resources.Limits[r.Name()]
	return r.Amount(limit), ok
}

// amountFunc returns an amount for a container or a whole pod, or false if its resources do not give one.
type amountFunc func(*corev1.ResourceRequirements, load.Resource) (float64, bool)

// sumOverContainers adds up the containers, the sidecars and the overhead. Pod-level resources take the containers' place.
func sumOverContainers(pod *corev1.Pod, defaults load.Amounts, amountOf amountFunc) (total load.Amounts) {
	for _, r := range load.Resources {
		total[r] = r.Amount(pod.Spec.Overhead[r.Name()])
		if pod.Spec.Resources != nil {
			if amount, ok := amountOf(pod.Spec.Resources, r); ok {
				total[r] += amount
				continue
			}
		}
		add := func(c *corev1.Container) {
			amount, ok := amountOf(&c.Resources, r)
			if !ok {
				amount = defaults[r]
			}
			total[r] += amount
		}
		for i := range pod.Spec.Containers {
			add(&pod.Spec.Containers[i])
		}
		for i := range pod.Spec.InitContainers {
			if c := &pod.Spec.InitContainers[i]; podutil.IsRestartableInitContainer(c) {
				add(c)
			}
		}
	}
	return total
}
