package spread

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
)

// defaulter works out the default constraints of pods.
type defaulter struct {
	profiles    map[string]*profile // by scheduler name; only those that have defaults
	pods        corelisters.PodLister
	services    corelisters.ServiceLister // nil unless a rule follows workloads
	controllers *controllers              // nil unless a profile keeps replicas apart
}

// apply takes a pod from the informer. It returns a copy with the defaults that apply to it, or else pod itself.
func (d *defaulter) apply(pod *corev1.Pod) *corev1.Pod {
	if len(pod.Spec.TopologySpreadConstraints) > 0 {
		return pod
	}
	if constraints := d.constraintsFor(pod); len(constraints) > 0 {
		return withConstraints(pod, constraints)
	}
	return pod
}

// reapply is apply for a pod from the queue. It replaces any defaults that the pod was given before.
func (d *defaulter) reapply(pod *corev1.Pod) *corev1.Pod {
	if d.hasDefaults(pod) {
		pod = withConstraints(pod, nil)
	}
	return d.apply(pod)
}

// hasDefaults asks the informer, whose pods have only their own constraints. A mark on the
// pod would not do, because whoever creates a pod could set the same mark.
func (d *defaulter) hasDefaults(pod *corev1.Pod) bool {
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		return false
	}
	stored, err := d.pods.Pods(pod.Namespace).Get(pod.Name)
	return err == nil && stored.UID == pod.UID && len(stored.Spec.TopologySpreadConstraints) == 0
}

func (d *defaulter) constraintsFor(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	p := d.profiles[pod.Spec.SchedulerName]
	if p == nil {
		return nil
	}
	var peers labels.Set
	if slices.ContainsFunc(p.rules, rule.followsWorkload) {
		peers = peersOf(pod, d.services)
	}
	var constraints []corev1.TopologySpreadConstraint
	for _, r := range p.rules {
		if slices.ContainsFunc(constraints, func(won corev1.TopologySpreadConstraint) bool { return compete(won, r.constraint) }) {
			continue
		}
		if c, ok := r.forPod(pod.Labels, peers); ok {
			constraints = append(constraints, c)
		}
	}
	return constraints
}

// withConstraints makes a shallow copy, as pod may belong to the informer's cache.
func withConstraints(pod *corev1.Pod, constraints []corev1.TopologySpreadConstraint) *corev1.Pod {
	copied := *pod
	copied.Spec.TopologySpreadConstraints = constraints
	return &copied
}
