package load

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/component-base/metrics/legacyregistry"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	clocktesting "k8s.io/utils/clock/testing"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

func oneNodeCluster() informers.SharedInformerFactory {
	return informers.NewSharedInformerFactory(fake.NewSimpleClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}), 0)
}

func handleFor(t *testing.T, profile string, factory informers.SharedInformerFactory) fwk.Handle {
	t.Helper()
	handle, err := frameworkruntime.NewFramework(t.Context(), nil, &config.KubeSchedulerProfile{SchedulerName: profile}, frameworkruntime.WithInformerFactory(factory))
	if err != nil {
		t.Fatal(err)
	}
	return handle
}

// serveWatcher starts a load-watcher whose sample of node a ended at end.
func serveWatcher(t *testing.T, status int, end time.Time) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"window": {"start": 1, "end": %d}, "data": {"NodeMetricsMap": {"a": {"metrics": [{"type": "CPU", "operator": "AVG", "value": 30}]}}}}`, end.Unix())
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// seriesOf returns the values of a profile's metrics by name.
func seriesOf(t *testing.T, profile string) map[string]float64 {
	t.Helper()
	families, err := legacyregistry.DefaultGatherer.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		name, ours := strings.CutPrefix(family.GetName(), "plimsoll_load_")
		for _, metric := range family.GetMetric() {
			if ours && metric.GetLabel()[0].GetValue() == profile {
				values[name] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
			}
		}
	}
	return values
}

func TestPluginsShareOnePollerForEachSource(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Unix(1000, 0))
	healthy, healthyRequests := serveWatcher(t, http.StatusOK, clock.Now().Add(-time.Minute))
	broken, brokenRequests := serveWatcher(t, http.StatusInternalServerError, clock.Now())
	var reports []leaseannotation.LoadMetrics
	pollers, factory := NewPollers(Options{Clock: clock, Report: func(status leaseannotation.LoadMetrics) { reports = append(reports, status) }}), oneNodeCluster()

	// Metrics are the process's, so the profiles' names must differ between runs of the test.
	first, second := fmt.Sprint("first-", time.Now().UnixNano()), fmt.Sprint("second-", time.Now().UnixNano())
	subscribers := []struct {
		profile     string
		args        Args
		wantSamples int
		got         atomic.Pointer[Snapshot]
	}{
		{profile: first, args: Args{WatcherAddress: healthy}, wantSamples: 1},
		{profile: second, args: Args{WatcherAddress: healthy}, wantSamples: 1},
		{profile: second, args: Args{WatcherAddress: healthy, MetricsMaxAge: &metav1.Duration{Duration: 30 * time.Second}}},
		{profile: second, args: Args{WatcherAddress: broken}},
		{profile: second, args: Args{WatcherAddress: broken}},
	}
	for i := range subscribers {
		s := &subscribers[i]
		pollers.Subscribe(handleFor(t, s.profile, factory), &Subscription{Args: s.args}, s.got.Store)
	}
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())

	if healthyRequests.Load() != 1 || brokenRequests.Load() != 1 {
		t.Errorf("the sources got %d and %d requests, want 1 each", healthyRequests.Load(), brokenRequests.Load())
	}
	for i := range subscribers {
		if got, want := subscribers[i].got.Load(), subscribers[i].wantSamples; got == nil || len(got.Samples) != want {
			t.Errorf("subscriber %d got %+v, want %d samples", i, got, want)
		}
	}
	pollers.mu.Lock()
	defer pollers.mu.Unlock()
	if len(reports) == 0 || reports[0].Reason != v1alpha1.ReasonSourceFailed || !strings.Contains(reports[0].Message, broken) {
		t.Errorf("reported %+v, want the failure of %s first", reports, broken)
	}
	for profile, want := range map[string]map[string]float64{
		first:  {"data_age_seconds": 60, "fetch_errors_total": 0, "nodes_without_data": 0},
		second: {"data_age_seconds": 60, "fetch_errors_total": 1, "nodes_without_data": 1},
	} {
		if diff := cmp.Diff(want, seriesOf(t, profile)); diff != "" {
			t.Errorf("metrics of %s (-want +got):\n%s", profile, diff)
		}
	}
}

type countingSource struct{ fetches atomic.Int32 }

func (s *countingSource) Fetch(context.Context, []*corev1.Node) (map[string]Sample, error) {
	s.fetches.Add(1)
	return nil, ErrNoData
}

// The bubble also fails the test if a goroutine outlives the context.
func TestPollingStartsWithTheInformersAndFollowsTheShortestMaxAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, factory := &countingSource{}, oneNodeCluster()
		pollers := NewPollers(Options{Source: source})
		for _, args := range []Args{{}, {MetricsMaxAge: &metav1.Duration{Duration: 10 * time.Second}}} {
			pollers.Subscribe(handleFor(t, "packer", factory), &Subscription{Args: args}, func(*Snapshot) {})
		}
		time.Sleep(time.Minute)
		if got := source.fetches.Load(); got > 0 {
			t.Errorf("got %d fetches before the informers started", got)
		}
		factory.Start(t.Context().Done())
		time.Sleep(9 * time.Second)
		if got := source.fetches.Load(); got != 5 {
			t.Errorf("got %d fetches in 9 seconds, want one every 2", got)
		}
	})
}
