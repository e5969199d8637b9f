// Package podstream sends a steady stream of pods to a scheduler and times their bindings,
// to show what a change or a fault does to the people who depend on it.
package podstream

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

const streamLabel = "stream"

// Stream creates pods that request nothing. They stay, so the nodes' pod limits must allow for all of them.
type Stream struct {
	client          kubernetes.Interface
	name            string
	began           time.Time
	conflictsBefore int
	stopCreating    context.CancelFunc
	stopWatching    context.CancelFunc
	creator         sync.WaitGroup

	mu      sync.Mutex
	created []string
	boundAt map[string]time.Time
	lastErr error
}

// Result is what became of a stream's pods, all of which were bound.
type Result struct {
	// BoundAt holds the time at which each binding was seen, in order.
	BoundAt []time.Time
	// LongestGap is the longest time without a binding.
	LongestGap time.Duration
	// Rebindings counts the attempts, in the whole cluster, to bind a pod that was bound
	// already. The API server refuses and counts them; a restart resets its count.
	Rebindings int
}

// Start creates a pod every interval until Stop, and sits out an API server that is away.
// The context bounds only the start.
func Start(ctx context.Context, client kubernetes.Interface, namespace, scheduler string, interval time.Duration) (*Stream, error) {
	conflicts, err := bindingConflicts(ctx, client)
	if err != nil {
		return nil, err
	}
	s := &Stream{client: client, name: "stream-" + rand.String(5), conflictsBefore: conflicts, boundAt: map[string]time.Time{}}

	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(namespace),
		informers.WithTweakListOptions(func(o *metav1.ListOptions) {
			o.LabelSelector, o.FieldSelector = streamLabel+"="+s.name, "spec.nodeName!="
		}))
	if _, err := factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: s.noteBinding}); err != nil {
		return nil, err
	}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	factory.Start(watching.Done())
	factory.WaitForCacheSync(ctx.Done())

	creating, stopCreating := context.WithCancel(watching)
	s.began, s.stopCreating, s.stopWatching = time.Now(), stopCreating, stopWatching
	s.creator.Go(func() {
		// A request under way is seen through, so that every pod is accounted for.
		wait.NonSlidingUntil(func() { s.createPod(watching, namespace, scheduler) }, interval, creating.Done())
	})
	return s, nil
}

func (s *Stream) createPod(ctx context.Context, namespace, scheduler string) {
	name := fmt.Sprint(s.name, "-", len(s.created)) // Only this goroutine appends.
	pod := fixture.Pod(namespace, name, scheduler, fixture.PodLabel(streamLabel, s.name))
	_, err := s.client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !apierrors.IsAlreadyExists(err) {
		s.lastErr = err
		return
	}
	s.created = append(s.created, name)
}

func (s *Stream) noteBinding(obj any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.boundAt[obj.(*corev1.Pod).Name] = time.Now()
}

// Bound returns how many pods have been bound so far.
func (s *Stream) Bound() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.boundAt)
}

// Stop ends the stream and waits until every pod is bound. It fails if ctx ends first.
func (s *Stream) Stop(ctx context.Context) (Result, error) {
	defer s.stopWatching()
	defer context.AfterFunc(ctx, s.stopWatching)()
	s.stopCreating()
	s.creator.Wait()
	if len(s.created) == 0 {
		return Result{}, fmt.Errorf("no pod could be created: %w", s.lastErr)
	}
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return len(s.unbound()) == 0, nil })
	if unbound := s.unbound(); len(unbound) > 0 {
		return Result{}, fmt.Errorf("%d of %d pods are not bound, among them %s: %w", len(unbound), len(s.created), unbound[0], err)
	}
	conflicts, err := bindingConflicts(ctx, s.client)
	if err != nil {
		return Result{}, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	result := Result{BoundAt: slices.SortedFunc(maps.Values(s.boundAt), time.Time.Compare), Rebindings: max(0, conflicts-s.conflictsBefore)}
	last := s.began
	for _, at := range result.BoundAt {
		result.LongestGap, last = max(result.LongestGap, at.Sub(last)), at
	}
	return result, nil
}

func (s *Stream) unbound() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.created), func(name string) bool { return !s.boundAt[name].IsZero() })
}

// bindingConflicts reads the API server's count of the bindings that it answered with 409.
func bindingConflicts(ctx context.Context, client kubernetes.Interface) (int, error) {
	metrics, err := client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	conflicts, _ := scrape.Metrics(metrics).Sum("apiserver_request_total", `code="409"`, `subresource="binding"`)
	// The binding guard's refusals have the same code, and bind nothing.
	refusals, _ := scrape.Metrics(metrics).Sum("apiserver_admission_webhook_rejection_count", `name="binding-guard.plimsoll.dev"`, `rejection_code="409"`)
	return int(conflicts - refusals), nil
}
