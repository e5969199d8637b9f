package targetloadpacking

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/load"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/schedulertest"
	"plimsoll.dev/plimsoll/test/fakeapi"
)

const (
	testProfile = "packer"
	mebibyte    = 1 << 20
)

// stubSource answers with what a test has set, measured over the minute that has just ended.
type stubSource struct {
	mu     sync.Mutex
	loads  map[string]float64
	memory map[string]float64
	// pods has millicores by pod name. A pod uses as many MiB of memory.
	pods   map[string]float64
	err    error
	delay  time.Duration
	offset time.Duration // of the source's clock
}

func (s *stubSource) set(loads map[string]float64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loads, s.err = maps.Clone(loads), err
}

func (s *stubSource) Fetch(ctx context.Context, _ []*corev1.Node) (map[string]load.Sample, error) {
	select {
	case <-time.After(s.delay):
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	samples, now := map[string]load.Sample{}, time.Now().Add(s.offset)
	for node, percent := range s.loads {
		sample := load.Sample{Percent: percent, Time: now, Since: now.Add(-time.Minute)}
		if memory, ok := s.memory[node]; ok {
			sample.MemoryPercent = &memory
		}
		samples[node] = sample
	}
	return samples, s.err
}

func (s *stubSource) FetchPods(context.Context) (*load.PodSamples, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	samples, now := &load.PodSamples{ByName: map[types.NamespacedName]load.PodSample{}}, time.Now()
	for pod, millis := range s.pods {
		samples.ByName[types.NamespacedName{Namespace: "default", Name: pod}] = load.PodSample{CPUMillis: millis, MemoryBytes: millis * mebibyte, Time: now, Since: now.Add(-time.Minute)}
	}
	return samples, nil
}

func (s *stubSource) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// rig runs real schedulers with the plugin on a fake API server. It belongs in a synctest bubble.
type rig struct {
	t      *testing.T
	client *fake.Clientset
	source *stubSource

	mu       sync.Mutex
	reported leaseannotation.LoadMetrics
	// attempts counts the scheduling cycles of each pod.
	attempts map[string]int
	plugin   *packer
}

// newRig makes a node of 4 cores for each load.
func newRig(t *testing.T, loads map[string]float64) *rig {
	r := &rig{t: t, client: fakeapi.New(), source: &stubSource{loads: loads}, attempts: map[string]int{}}
	for name := range loads {
		r.must(r.client.Tracker().Add(nodeOf(name, "4")))
	}
	return r
}

func nodeOf(name, cores string) *corev1.Node {
	return st.MakeNode().Name(name).Label(corev1.LabelHostname, name).Capacity(map[corev1.ResourceName]string{corev1.ResourceCPU: cores, corev1.ResourceMemory: "10000Mi"}).Obj()
}

// podOf makes a pending pod with a CPU limit, which is its prediction.
func podOf(name, limit string) *st.PodWrapper {
	return st.MakePod().Namespace("default").Name(name).UID(name).SchedulerName(testProfile).
		Lim(map[corev1.ResourceName]string{corev1.ResourceCPU: limit})
}

// sized is podOf with a request too. An empty limit is none.
func sized(name, request, limit string) *st.PodWrapper {
	pod := podOf(name, cmp.Or(limit, "0"))
	resources := &pod.Spec.Containers[0].Resources
	resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(request)}
	if limit == "" {
		resources.Limits = nil
	}
	return pod
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// start runs a scheduler as kube-scheduler does, until stop or the end of the test.
func (r *rig) start(args string, adjust ...func(*config.Plugins)) (stop func()) {
	plugins := &config.Plugins{MultiPoint: config.PluginSet{Enabled: []config.Plugin{{Name: names.PrioritySort}, {Name: names.DefaultBinder}, {Name: Name}}}}
	for _, change := range adjust {
		change(plugins)
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	configuration, err := latest.Default()
	r.must(err)
	configuration.Profiles = []config.KubeSchedulerProfile{{
		SchedulerName: testProfile,
		Plugins:       plugins,
		PluginConfig: []config.PluginConfig{
			{Name: Name, Args: &runtime.Unknown{Raw: []byte(args)}},
			{Name: names.NodeAffinity, Args: &config.NodeAffinityArgs{}},
		},
	}}
	sched, err := schedulertest.Start(ctx, assemble.New, r.client, configuration, assemble.Options{Registry: plugin.NewRegistry(Declaration), WrapSchedulePod: r.countAttempts, Usage: load.Options{
		Source: r.source,
		Report: func(state leaseannotation.LoadMetrics) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.reported = state
		},
	}})
	r.must(err)
	for _, enqueuer := range sched.Profiles[testProfile].EnqueueExtensions() {
		if p, ok := enqueuer.(*packer); ok {
			r.plugin = p
		}
	}
	go sched.Run(sched.Ctx)
	stop = func() {
		cancel()
		sched.Informers.Shutdown()
		r.pass(time.Minute)
	}
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) countAttempts(next hook.SchedulePodFunc) hook.SchedulePodFunc {
	return func(ctx context.Context, f framework.Framework, state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		r.mu.Lock()
		r.attempts[pod.Pod.Name]++
		r.mu.Unlock()
		return next(ctx, f, state, pod)
	}
}

func (r *rig) attemptsOf(pod string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts[pod]
}

// pass lets simulated time go by.
func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
}

func (r *rig) state() leaseannotation.LoadMetrics {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reported
}

func (r *rig) create(pod *st.PodWrapper) {
	_, err := r.client.CoreV1().Pods("default").Create(r.t.Context(), pod.Obj(), metav1.CreateOptions{})
	r.must(err)
	r.pass(10 * time.Millisecond)
}

func (r *rig) pod(name string) *corev1.Pod {
	pod, err := r.client.CoreV1().Pods("default").Get(r.t.Context(), name, metav1.GetOptions{})
	r.must(err)
	return pod
}

// run marks the pod as started now.
func (r *rig) run(name string) {
	pod := r.pod(name)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.Now())}
	_, err := r.client.CoreV1().Pods("default").UpdateStatus(r.t.Context(), pod, metav1.UpdateOptions{})
	r.must(err)
}

// wantOn checks the pod's node; "" is for a pod that is still pending.
func (r *rig) wantOn(name, node string) {
	r.t.Helper()
	if pod := r.pod(name); pod.Spec.NodeName != node {
		r.t.Fatalf("pod %s is on %q, want %q; conditions: %v", name, pod.Spec.NodeName, node, pod.Status.Conditions)
	}
}
