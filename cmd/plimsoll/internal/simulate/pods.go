package simulate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/apiserver"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

// maxPods is the most pods that Kubernetes supports in one cluster.
const maxPods = 150_000

// newPod is a pod to place, as the API server would have stored it.
type newPod struct {
	*corev1.Pod
	workload *podSource
	// replica is its place among the pods of a workload from the input.
	replica int
	// claims are created with the pod, unless they exist.
	claims []*corev1.PersistentVolumeClaim
	// after is the pod that must run before this one is created, if any.
	after *newPod
	// predecessor is set for a running pod that is placed again. It is the pod as the snapshot has it.
	predecessor *corev1.Pod
}

// expand adds the workloads' pods, with only their names so far.
func (p *plan) expand(workloads []*podSource) error {
	// taken has the name of every pod.
	taken := snapshot.ByName{}
	maps.Copy(taken, snapshot.Of[*corev1.Pod](p.cluster))
	for _, w := range workloads {
		if len(p.pods)+w.replicas > maxPods {
			return w.locate(field.Invalid(field.NewPath("spec"), w.replicas,
				fmt.Sprintf("the workloads make more than %d pods, the most that a cluster holds; lower the count", maxPods)))
		}
		if w.controller != nil {
			p.cluster.Put(w.controller)
		}
		for i := range w.replicas {
			pod := &newPod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.podName(i)}}, workload: w, replica: i}
			if w.ordered && i > 0 {
				pod.after = p.pods[len(p.pods)-1]
			}
			p.pods = append(p.pods, pod)
			if pod.Name == "" {
				continue
			}
			if taken[snapshot.NameOf(pod)] != nil {
				return w.locate(field.Invalid(field.NewPath("metadata", "name"), w.Name,
					fmt.Sprintf("another pod is already named %q; rename the workload", pod.Name)))
			}
			taken[snapshot.NameOf(pod)] = pod.Pod
		}
	}
	// Numbers, unlike the API server's random suffixes, can be typed and are the same in every run.
	next := map[*podSource]int{}
	for _, pod := range p.pods {
		if pod.Name != "" {
			continue
		}
		for ; pod.Name == "" || taken[snapshot.NameOf(pod)] != nil; next[pod.workload]++ {
			pod.Name = fmt.Sprintf("%s-%d", pod.workload.Name, next[pod.workload])
		}
		taken[snapshot.NameOf(pod)] = pod.Pod
	}
	return nil
}

// createPods completes the pods that expand added, and reports the first refusal of each workload.
// It starts with one pod of each, which tells whether the input is too large.
func (p *plan) createPods(ctx context.Context, server *apiserver.Server) error {
	var errs []error
	// firsts has no entry for a workload that was refused.
	firsts := map[*podSource]*corev1.Pod{}
	for _, pod := range p.pods {
		if pod.replica > 0 {
			continue
		}
		if err := p.admit(ctx, server, pod); err != nil {
			errs = append(errs, err)
			continue
		}
		p.cluster.Count(pod.Pod, pod.workload.replicas)
		for _, claim := range pod.claims {
			p.cluster.Count(claim, pod.workload.replicas)
		}
		if err := p.cluster.CheckSize(); err != nil {
			tooLarge := field.Forbidden(field.NewPath("spec"), fmt.Sprintf("with its %s, %v", printer.Count(pod.workload.replicas, "pod"), err))
			return errors.Join(append(errs, pod.workload.locate(tooLarge))...)
		}
		p.prepare(pod)
		firsts[pod.workload] = pod.Pod
	}
	for _, pod := range p.pods {
		switch first := firsts[pod.workload]; {
		case first == nil || pod.replica == 0:
		case pod.workload.hasIdenticalPods():
			name := pod.Name
			*pod.Pod = *first
			pod.Name = name
			pod.UID = snapshot.UIDFor(pod.Pod)
		default:
			if err := p.admit(ctx, server, pod); err != nil {
				errs = append(errs, err)
				delete(firsts, pod.workload)
				continue
			}
			p.prepare(pod)
		}
	}
	return errors.Join(errs...)
}

// admit makes a pod as its controller would, and takes it through the API server.
func (p *plan) admit(ctx context.Context, server *apiserver.Server, pod *newPod) error {
	w := pod.workload
	pod.Pod, pod.claims = w.pod(pod.replica, pod.Name)
	pod.Spec.NodeName, pod.Spec.EphemeralContainers = "", nil
	problems := p.resolveClasses(pod)
	if len(problems) == 0 {
		problems = server.Create(ctx, pod.Pod)
	}
	if len(problems) == 0 {
		return nil
	}
	for _, problem := range problems {
		if w.controller != nil && strings.HasPrefix(problem.Field, "spec") {
			problem.Field = "spec.template." + problem.Field
		}
	}
	return w.locate(problems...)
}

// prepare removes from a pod what is not modelled, and notes it.
func (p *plan) prepare(pod *newPod) {
	p.prepareVolumes(pod)
	p.dropDevices(pod)
	p.prepareGroup(pod)
}
