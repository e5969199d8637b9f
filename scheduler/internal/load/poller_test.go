package load

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

// scriptedSource measures the node a and its pod web, over the minute that has just ended.
type scriptedSource struct {
	mu sync.Mutex
	script
	podFetches int
}

type script struct {
	// frozenAt, if set, is the time of every sample.
	frozenAt            time.Time
	nodesHang, podsHang bool
	podErr              error
	podName             string
	percent             float64
}

func (s *scriptedSource) change(edit func(*script)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.script)
}

func (s *scriptedSource) read() (now script, sampled time.Time) {
	s.change(func(current *script) { now = *current })
	if now.frozenAt.IsZero() {
		return now, time.Now()
	}
	return now, now.frozenAt
}

func (s *scriptedSource) Fetch(ctx context.Context, _ []*corev1.Node) (map[string]Sample, error) {
	now, sampled := s.read()
	if now.nodesHang {
		<-ctx.Done()
	}
	return map[string]Sample{"a": {Percent: now.percent, Time: sampled, Since: sampled.Add(-time.Minute)}}, nil
}

func (s *scriptedSource) FetchPods(ctx context.Context) (*PodSamples, error) {
	s.change(func(*script) { s.podFetches++ })
	now, sampled := s.read()
	if now.podsHang {
		<-ctx.Done()
	}
	return &PodSamples{Interval: 30 * time.Second, ByName: map[types.NamespacedName]PodSample{
		{Namespace: "shop", Name: now.podName}: {CPUMillis: 100, Time: sampled, Since: sampled.Add(-time.Minute)},
	}}, now.podErr
}

// polling is a poller at work. It belongs in a synctest bubble.
type polling struct {
	*scriptedSource
	client   *fake.Clientset
	snapshot *Snapshot
	status   leaseannotation.LoadMetrics
}

func newNode(uid types.UID) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: uid, CreationTimestamp: metav1.Now()}}
}

func newRunningPod(started time.Time) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "web"}, Spec: corev1.PodSpec{NodeName: "a"},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &metav1.Time{Time: started}},
	}
}

func startPolling(t *testing.T, to Subscription, first script, objects ...runtime.Object) *polling {
	if len(objects) == 0 {
		objects = []runtime.Object{newNode("first"), newRunningPod(time.Now().Add(-time.Hour))}
	}
	p := &polling{scriptedSource: &scriptedSource{script: first}, client: fake.NewSimpleClientset(objects...)}
	factory := informers.NewSharedInformerFactory(p.client, 0)
	NewPollers(Options{Source: p.scriptedSource, Report: func(status leaseannotation.LoadMetrics) { p.change(func(*script) { p.status = status }) }}).
		Subscribe(handleFor(t, "packer", factory), &to, func(s *Snapshot) { p.change(func(*script) { p.snapshot = s }) })
	factory.Start(t.Context().Done())
	return p
}

// expectAfter lets time pass, and checks which samples are fresh.
func (p *polling) expectAfter(t *testing.T, wait time.Duration, wantNode, wantPod bool) {
	t.Helper()
	time.Sleep(wait)
	p.change(func(*script) {
		_, hasNode := p.snapshot.Samples["a"]
		if _, hasPod := p.snapshot.Pod("web"); hasNode != wantNode || hasPod != wantPod {
			t.Errorf("after %v: node sample %t, pod sample %t; want %t and %t", wait, hasNode, hasPod, wantNode, wantPod)
		}
	})
}

func TestSamplesExpire(t *testing.T) {
	for name, fault := range map[string]func(*script){
		"when the source freezes":                      func(s *script) { s.frozenAt = time.Now() },
		"when the source freezes with its clock ahead": func(s *script) { s.frozenAt = time.Now().Add(time.Hour) },
		"while the fetches hang":                       func(s *script) { s.nodesHang, s.podsHang = true, true },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := startPolling(t, Subscription{Pods: true}, script{podName: "web"})
				p.expectAfter(t, time.Second, true, true)
				p.change(fault)
				p.expectAfter(t, DefaultMaxAge-MaxInterval, true, true)
				p.expectAfter(t, 90*time.Second, false, false)
				p.expectAfter(t, 57*time.Minute, false, false) // The source's time has just passed.
			})
		})
	}
}

func TestNodesAreRefreshedWhileAFetchOfPodsHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		startPolling(t, Subscription{Pods: true}, script{podsHang: true}).expectAfter(t, time.Hour, true, false)
	})
}

func TestRecreatedNodeDoesNotGetItsPredecessorsSample(t *testing.T) {
	for name, gap := range map[string]time.Duration{"at once": 0, "after some refreshes": 3 * MaxInterval} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := startPolling(t, Subscription{}, script{})
				p.expectAfter(t, time.Second, true, false)
				err := p.client.CoreV1().Nodes().Delete(t.Context(), "a", metav1.DeleteOptions{})
				time.Sleep(gap)
				if err := errors.Join(err, p.client.Tracker().Add(newNode("second"))); err != nil {
					t.Fatal(err)
				}
				p.expectAfter(t, MaxInterval, false, false)
				p.expectAfter(t, time.Minute, true, false)
			})
		})
	}
}

func TestSampleFromBeforeANodeOrPodExistedIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old := script{podName: "web", frozenAt: time.Now().Add(-time.Second)}
		startPolling(t, Subscription{Pods: true}, old, newNode("first"), newRunningPod(time.Now())).expectAfter(t, time.Second, false, false)
	})
}

func TestPodsAreFetchedOnlyOnRequestAndAsOftenAsTheyAreRenewed(t *testing.T) {
	for pods, want := range map[bool]int{false: 0, true: 4} {
		synctest.Test(t, func(t *testing.T) {
			p := startPolling(t, Subscription{Pods: pods}, script{podName: "web"})
			time.Sleep(115 * time.Second)
			p.change(func(*script) {
				if p.podFetches != want {
					t.Errorf("Pods is %t: got %d fetches, want %d", pods, p.podFetches, want)
				}
			})
		})
	}
}

func TestFailingFetchOfPodsBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPolling(t, Subscription{Pods: true}, script{podErr: errors.New("timed out")})
		time.Sleep(195 * time.Second)
		p.change(func(*script) {
			if p.podFetches != 6 {
				t.Errorf("got %d fetches, want 6: after 0, 10, 30, 70, 130 and 190 seconds", p.podFetches)
			}
		})
	})
}

func TestStatusNamesWhatIsMissing(t *testing.T) {
	const count, fallback = "metrics for 1 of 1 nodes", "so workloads without history are predicted from their requests"
	ownQuery := Subscription{Args: Args{MetricProvider: metricProvider{Query: "load"}}}
	for name, test := range map[string]struct {
		to              Subscription
		script          script
		reason, message string
	}{
		"nothing":          {Subscription{Pods: true}, script{podName: "web"}, "MetricsComplete", count},
		"memory":           {Subscription{Memory: true}, script{}, "MetricsPartial", count + "; no memory metrics for a"},
		"all pods":         {Subscription{Pods: true}, script{podErr: errors.New("forbidden")}, "MetricsPartial", count + "; no pod metrics, " + fallback + ": forbidden"},
		"a node's pods":    {Subscription{Pods: true}, script{podName: "foreign"}, "MetricsPartial", count + "; no pod metrics for a, " + fallback},
		"an idle cluster":  {Subscription{}, script{percent: 0.8}, "MetricsComplete", count},
		"a query's factor": {ownQuery, script{percent: 0.8}, "MetricsComplete", count + "; every value of metricProvider.query is at most 1; if it gives a ratio, multiply it by 100"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := startPolling(t, test.to, test.script)
				time.Sleep(time.Second)
				p.change(func(*script) {
					if want := (leaseannotation.LoadMetrics{Available: true, Reason: test.reason, Message: test.message}); p.status != want {
						t.Errorf("got %+v, want %+v", p.status, want)
					}
				})
			})
		})
	}
}
