package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	// shortWindow is the stabilization window of the specs, as a field of spec.rebalancing.
	shortWindow = "stabilizationWindowSeconds: 1"
	// restTime is long enough for a plan to be made, to stabilize and to start.
	restTime = 4 * time.Second
)

// evictionObserver sees every change to a namespace's pods, in order. It fails the spec if
// an eviction takes down a second pod of a workload, or leaves a budget with too few.
type evictionObserver struct {
	mu   sync.Mutex
	pods map[types.UID]*corev1.Pod
	// floors are how many pods must be up after any eviction of one of them.
	floors []floor
	// evicted has the workload of each evicted pod.
	evicted    []string
	violations []string
}

type floor struct {
	selector labels.Set
	pods     int
}

func observeEvictions(ctx context.Context, namespace string) *evictionObserver {
	GinkgoHelper()
	o := &evictionObserver{pods: map[types.UID]*corev1.Pod{}}
	changes, err := local.Clientset.CoreV1().Pods(namespace).Watch(context.WithoutCancel(ctx), metav1.ListOptions{})
	Expect(err).NotTo(HaveOccurred())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				o.see(pod, change.Type == watch.Deleted)
			}
		}
	}()
	DeferCleanup(func() {
		Expect(ended).NotTo(BeClosed(), "the watch lasts as long as the spec")
		changes.Stop()
		<-ended
		Expect(o.violations).To(BeEmpty())
	})
	return o
}

// expectWorkload lets one of a workload's replicas be evicted at a time.
func (o *evictionObserver) expectWorkload(app string, replicas int) {
	o.expectAtLeast(replicas-1, labels.Set{fixture.AppLabel: app})
}

func (o *evictionObserver) expectAtLeast(pods int, selector labels.Set) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.floors = append(o.floors, floor{selector, pods})
}

func (o *evictionObserver) see(pod *corev1.Pod, deleted bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.pods[pod.UID]
	if o.pods[pod.UID] = pod; deleted {
		delete(o.pods, pod.UID)
	}
	if !isEvicted(pod) || before != nil && isEvicted(before) {
		return
	}
	o.evicted = append(o.evicted, pod.Labels[fixture.AppLabel])
	for _, f := range o.floors {
		selector, up := f.selector.AsSelector(), 0
		for _, other := range o.pods {
			if selector.Matches(labels.Set(other.Labels)) && podutil.IsPodReady(other) && other.DeletionTimestamp == nil && !isEvicted(other) {
				up++
			}
		}
		if selector.Matches(labels.Set(pod.Labels)) && up < f.pods {
			o.violations = append(o.violations, fmt.Sprintf("the eviction of %s left %d pods with %s up, of at least %d", pod.Name, up, selector, f.pods))
		}
	}
}

func isEvicted(pod *corev1.Pod) bool {
	_, condition := podutil.GetPodCondition(&pod.Status, corev1.DisruptionTarget)
	return condition != nil && condition.Reason == "EvictionByEvictionAPI"
}

// evictions returns the workload of each pod that has been evicted, in order.
func (o *evictionObserver) evictions() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.evicted)
}

// awaitRest waits until no pod has been evicted for a while.
func (o *evictionObserver) awaitRest(ctx context.Context) {
	GinkgoHelper()
	count, since := 0, time.Now()
	Eventually(ctx, func() time.Duration {
		if now := len(o.evictions()); now != count {
			count, since = now, time.Now()
		}
		return time.Since(since)
	}).Should(BeNumerically(">", restTime), "the time since the last eviction")
}

// expectOnly waits for one eviction for each mention of a workload, and fails if there are more.
func (o *evictionObserver) expectOnly(ctx context.Context, apps ...string) {
	GinkgoHelper()
	Eventually(ctx, o.evictions).Should(ContainElements(apps), "evictions")
	Consistently(ctx, o.evictions, restTime).Should(ConsistOf(apps), "evictions")
}
