package operator

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

// rig is a cluster whose schedulers only seem to run.
type rig struct {
	*cluster.LocalCluster
	b *testing.B
}

func (r rig) must(err error) {
	r.b.Helper()
	if err != nil {
		r.b.Fatal(err)
	}
}

// atMost reports a result, and fails the benchmark if it is over its limit.
func (r rig) atMost(limit, got float64, unit string) {
	r.b.Helper()
	r.b.ReportMetric(got, unit)
	if got > limit {
		r.b.Errorf("%s: %v, want %v at most", unit, got, limit)
	}
}

func (r rig) await(what string, done func() bool) {
	r.b.Helper()
	if wait.PollUntilContextTimeout(r.b.Context(), 250*time.Millisecond, 10*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		r.b.Fatalf("timed out waiting for %s\n%s", what, r.PodLogsSince(time.Time{}, 20))
	}
}

// each calls do for 0 to count-1, a few at a time.
func (r rig) each(count int, do func(ctx context.Context, i int) error) {
	r.b.Helper()
	group, ctx := errgroup.WithContext(r.b.Context())
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	r.must(group.Wait())
}

// cloudNode has about as many labels and images as a node at a cloud provider.
func cloudNode(i int) *corev1.Node {
	node := fixture.Node(fmt.Sprint("node-", i), fixture.Zone(fmt.Sprint("zone-", i%3)))
	for n := range 15 {
		node.Labels[fmt.Sprint("node.example.com/property-", n)] = fmt.Sprint("value-", i%7)
	}
	for n := range 25 {
		name := fmt.Sprint("registry.example/team/app-", n)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
			Names: []string{name + ":v1", name + "@sha256:" + strings.Repeat("0", 64)}, SizeBytes: 1 << 27,
		})
	}
	return node
}

// renewLeases plays the schedulers. Their leases last an hour, so that no reconcile falls due during a measurement.
func (r rig) renewLeases() {
	ctx := r.b.Context()
	var pods corev1.PodList
	r.must(r.Client.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.HasLabels{v1alpha1.ProfileLabel}))
	holders := map[string]string{}
	for _, pod := range pods.Items {
		holders[pod.Labels[v1alpha1.ProfileLabel]] = pod.Name
	}
	var leases coordinationv1.LeaseList
	r.must(r.Client.List(ctx, &leases, client.InNamespace(cluster.Namespace), client.HasLabels{v1alpha1.ProfileLabel}))
	r.each(len(leases.Items), func(ctx context.Context, i int) error {
		lease := &leases.Items[i]
		holder := holders[lease.Labels[v1alpha1.ProfileLabel]]
		if holder == "" {
			return nil
		}
		if lease.Spec.HolderIdentity == nil {
			lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new(leaseannotation.NewIdentity(holder)), new(int32(3600))
		}
		lease.Spec.RenewTime = new(metav1.NowMicro())
		return r.Client.Update(ctx, lease)
	})
}

func (r rig) operatorPods() []corev1.Pod {
	var pods corev1.PodList
	r.must(r.Client.List(r.b.Context(), &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{"app.kubernetes.io/component": "operator"}))
	return pods.Items
}

// restartOperator makes it list the nodes all at once, which is when it needs most memory.
func (r rig) restartOperator() {
	old := r.operatorPods()[0]
	r.must(r.Client.Delete(r.b.Context(), &old))
	r.await("the operator to restart", func() bool {
		pods := r.operatorPods()
		if len(pods) != 1 || pods[0].UID == old.UID {
			return false
		}
		metrics, _ := scrape.Pod(r.b.Context(), &pods[0], scrape.OperatorPort, r.Config.BearerToken) // It may not listen yet.
		_, started := metrics.Sum("controller_runtime_reconcile_total")
		return started
	})
}

func (r rig) operatorMetric(name string) float64 {
	r.b.Helper()
	metrics, err := scrape.Pod(r.b.Context(), &r.operatorPods()[0], scrape.OperatorPort, r.Config.BearerToken)
	r.must(err)
	value, found := metrics.Sum(name)
	if !found {
		r.b.Fatalf("the operator has no metric %s", name)
	}
	return value
}

// quietReconciles returns the number of reconciles once that has stood still for longer than any batching.
func (r rig) quietReconciles() float64 {
	count, since := -1.0, time.Now()
	r.await("the operator to rest", func() bool {
		if now := r.operatorMetric("controller_runtime_reconcile_total"); now != count {
			count, since = now, time.Now()
		}
		return time.Since(since) > 6*time.Second
	})
	return count
}

// peakMiB returns the most resident memory that the operator has had.
func (r rig) peakMiB() float64 {
	pid, err := r.PodPID(&r.operatorPods()[0])
	r.must(err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	r.must(err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	r.must(err)
	return kib / 1024
}

// apiRequests counts the API server's requests that have all the given labels.
func (r rig) apiRequests(labels ...string) float64 {
	page, err := r.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(r.b.Context())
	r.must(err)
	count, _ := scrape.Metrics(page).Sum("apiserver_request_total", labels...)
	return count
}

// operatorWrites counts the requests that only the operator makes here, whether or not they change anything.
func (r rig) operatorWrites() (total float64) {
	for _, labels := range [][]string{
		{`verb="APPLY"`},
		{`resource="schedulerprofiles"`, `subresource="status"`},
		{`resource="deployments"`, `verb="PATCH"`},
		{`resource="poddisruptionbudgets"`, `verb="PATCH"`},
		{`resource="configmaps"`, `verb="DELETE"`},
	} {
		total += r.apiRequests(labels...)
	}
	if total == 0 {
		r.b.Fatal("the API server has counted none of the operator's writes")
	}
	return total
}
