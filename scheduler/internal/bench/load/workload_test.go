package load_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/scheduler/internal/load"
)

const (
	week = 7 * day
	// scalingInterval is the mean time between two changes of a Deployment's replicas.
	scalingInterval = 8 * time.Hour
	// startupTime is how long a pod takes to become Ready.
	startupTime = 2 * time.Minute
	// primaryFactor is how many times more CPU a StatefulSet's primary uses than its other pods.
	primaryFactor = 4
)

// scenario says how requests relate to usage. The traces do not have them.
type scenario struct {
	name string
	// requestRatio is the median ratio of a request to the mean usage. Two workloads in three are within a factor of 1.8 of it.
	requestRatio float64
}

// workloads are all that happens in one run, whichever profile schedules it.
type workloads struct {
	scenario
	seed         uint64
	traces       []trace
	nodes, count int
	// Every workload rolls out once in the duration.
	duration time.Duration
}

// workload is a Deployment or a StatefulSet.
type workload struct {
	name     string
	stateful bool
	trace    trace
	// mean is what a pod uses on average.
	mean, requests, limits load.Amounts
	// startupFactor multiplies a pod's CPU usage until the pod is Ready.
	startupFactor float64
	// skew is the standard deviation of the logarithm of the pods' CPU usage.
	skew float64
	// changes are in the order of time. The last may be to 0 replicas.
	changes []change
}

// change is what a workload asks for from some time on.
type change struct {
	at       time.Duration
	replicas int
	revision int
	// factor is how much this revision uses, as a multiple of the mean.
	factor float64
	// primary is the ordinal of a StatefulSet's busy pod.
	primary int
}

// random returns one of the seed's streams. Each has one purpose, so that one does not shift another.
func (w workloads) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(w.seed, stream))
}

func between(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}

func logBetween(random *rand.Rand, low, high float64) float64 {
	return math.Exp(between(random, math.Log(low), math.Log(high)))
}

func (w workloads) generate() []*workload {
	random := w.random(1)
	order := random.Perm(len(w.traces))
	all := make([]*workload, w.count)
	for i := range all {
		d := &workload{name: fmt.Sprint("app", i), stateful: i%8 == 0, startupFactor: 1, skew: 0.05}
		d.trace = w.traces[order[i%len(order)]].fromDay(random.IntN(7))
		if i%8 == 1 {
			d.skew = 0.5
		}
		if i%3 == 0 {
			d.startupFactor = between(random, 2, 5)
		}
		d.mean[load.CPU] = logBetween(random, 100, 1000)
		d.mean[load.Memory] = min(d.mean[load.CPU]/1000*logBetween(random, 1, 12), 6) * gibibyte
		limited := random.IntN(2) == 0
		for _, r := range load.Resources {
			d.requests[r] = min(d.mean[r]*w.requestRatio*math.Exp(0.6*random.NormFloat64()), medium.allocatable[r]/3)
			if d.limits[r] = d.requests[r] * between(random, 2, 4); !limited {
				d.limits[r] = math.Inf(1)
			}
		}
		d.changes = w.newChanges(random, d.stateful)
		all[i] = d
	}
	return all
}

// newChanges has one workload in ten arrive during the run, and as many end.
func (w workloads) newChanges(random *rand.Rand, stateful bool) []change {
	sometime := func() time.Duration { return time.Duration(random.Int64N(int64(w.duration))) }
	arrives, ends, rollout := time.Duration(0), w.duration, sometime()
	switch random.IntN(10) {
	case 0:
		arrives = sometime()
	case 1:
		ends = sometime()
	}
	next := change{at: arrives, replicas: 3, factor: 1, primary: random.IntN(3)}
	var changes []change
	for scaling := arrives; next.at < ends; {
		if next.at == scaling {
			scaling += 1 + time.Duration(random.ExpFloat64()*float64(scalingInterval))
			if !stateful {
				next.replicas = 2 + random.IntN(7)
			}
		}
		if next.at == rollout {
			next.revision, next.factor, next.primary = next.revision+1, between(random, 0.8, 1.2), random.IntN(3)
		}
		changes = append(changes, next)
		if next.at < rollout {
			next.at = min(scaling, rollout)
		} else {
			next.at = scaling
		}
	}
	return append(changes, change{at: ends})
}

func (d *workload) wantedAt(elapsed time.Duration) (wanted change) {
	for _, c := range d.changes {
		if c.at > elapsed {
			break
		}
		wanted = c
	}
	return wanted
}

// owner returns the controller of a revision's pods.
func (d *workload) owner(wanted change) metav1.Object {
	meta, labels := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: d.name, UID: types.UID(d.name)}, d.labels(wanted)
	replicas, selector := new(int32(wanted.replicas)), &metav1.LabelSelector{MatchLabels: labels}
	if d.stateful {
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector}}
	}
	meta.Name += "-" + labels[appsv1.DefaultDeploymentUniqueLabelKey]
	meta.UID = types.UID(meta.Name)
	return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector}}
}

func (d *workload) labels(wanted change) map[string]string {
	if d.stateful {
		return map[string]string{"app": d.name}
	}
	return map[string]string{"app": d.name, appsv1.DefaultDeploymentUniqueLabelKey: fmt.Sprint("r", wanted.revision)}
}

// pod names a StatefulSet's pod by its ordinal, and any other by its serial number.
func (d *workload) pod(wanted change, ordinal, serial int) *corev1.Pod {
	owner, kind, suffix := d.owner(wanted), "ReplicaSet", serial
	if d.stateful {
		kind, suffix = "StatefulSet", ordinal
	}
	pod := st.MakePod().Namespace(owner.GetNamespace()).Name(fmt.Sprint(owner.GetName(), "-", suffix)).UID(fmt.Sprint(serial)).
		SchedulerName(profileName).Labels(d.labels(wanted)).Container(d.name).Obj()
	if d.stateful {
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	pod.Spec.Containers[0].Resources.Requests = resourceList(d.requests)
	if !math.IsInf(d.limits[load.CPU], 1) {
		pod.Spec.Containers[0].Resources.Limits = resourceList(d.limits)
	}
	return pod
}
