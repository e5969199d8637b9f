// Package profiles measures what each profile costs a cluster while it has no pods to place.
package profiles

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

const (
	podsPerNode = 10
	// window is how long requests are counted. It spans 15 renewals of a Lease.
	window = 30 * time.Second
)

var nodes = flag.Int("nodes", 100, "size of the cluster")

// BenchmarkProfiles runs once, whatever b.N is. Each stage adds profiles to those of the last.
// Every figure is for one profile with its two replicas.
func BenchmarkProfiles(b *testing.B) {
	local, err := cluster.Start(b.Context(), cluster.Options{})
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	b.Cleanup(local.Stop)
	r := rig{local, NewWithT(b)}
	r.populate(b.Context())
	without := r.measureLoad(b.Context())

	for _, profiles := range []int{1, 12} {
		b.Run(fmt.Sprintf("nodes=%d/profiles=%d", *nodes, profiles), func(b *testing.B) {
			r := rig{local, NewWithT(b)}
			r.runProfiles(b.Context(), profiles)
			with := r.measureLoad(b.Context())
			report := func(total float64, unit string) { b.ReportMetric(total/float64(profiles), unit) }
			b.ReportMetric(0, "ns/op")
			report(with.watches-without.watches, "watches")
			report(with.leaseReads-without.leaseReads, "lease-reads/s")
			report(with.leaseWrites-without.leaseWrites, "lease-writes/s")
			report(with.otherRequests-without.otherRequests, "other-requests/s")
			report(r.schedulersMiB(b.Context(), "VmRSS:"), "resident-MiB")
			report(r.schedulersMiB(b.Context(), "RssAnon:"), "unshared-MiB")
		})
	}
}

type rig struct {
	*cluster.LocalCluster
	Gomega
}

// populate adds nodes with running pods.
func (r rig) populate(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range *nodes {
		group.Go(func() error {
			node := fixture.Node(fmt.Sprint("node-", i))
			err := r.Client.Create(ctx, node)
			for n := 0; n < podsPerNode && err == nil; n++ {
				err = r.Client.Create(ctx, fixture.Pod(metav1.NamespaceDefault, fmt.Sprint(node.Name, "-", n), "", fixture.OnNode(node.Name)))
			}
			return err
		})
	}
	r.Expect(group.Wait()).To(Succeed())
	r.Eventually(func() ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := r.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)}, client.Limit(1))
		return pods.Items, err
	}, "5m", "1s").Should(BeEmpty())
}

// runProfiles creates the profiles that are missing, and waits until all their replicas are ready.
func (r rig) runProfiles(ctx context.Context, count int) {
	for i := range count {
		profile := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("profile-", i)}}
		r.Expect(client.IgnoreAlreadyExists(r.Client.Create(ctx, profile))).To(Succeed())
		r.Eventually(func(g Gomega) {
			g.Expect(r.Client.Get(ctx, client.ObjectKeyFromObject(profile), profile)).To(Succeed())
			g.Expect(meta.IsStatusConditionTrue(profile.Status.Conditions, v1alpha1.ConditionReady)).To(BeTrue())
			g.Expect(profile.Status.Summary.Replicas).To(Equal("2/2"))
		}, "3m", "250ms").Should(Succeed())
	}
}

// load is what all clients ask of the API server: open watches, and requests a second.
type load struct {
	watches, leaseReads, leaseWrites, otherRequests float64
}

func (r rig) measureLoad(ctx context.Context) load {
	read := func() scrape.Metrics {
		page, err := r.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
		r.Expect(err).NotTo(HaveOccurred())
		return scrape.Metrics(page)
	}
	before, start := read(), time.Now()
	time.Sleep(window)
	after, elapsed := read(), time.Since(start)
	rate := func(labels ...string) float64 {
		from, _ := before.Sum("apiserver_request_total", labels...)
		to, found := after.Sum("apiserver_request_total", labels...)
		r.Expect(found).To(BeTrue(), "the API server has counted no request with %v", labels)
		return (to - from) / elapsed.Seconds()
	}
	watches, found := after.Sum("apiserver_longrunning_requests", `verb="WATCH"`)
	r.Expect(found).To(BeTrue(), "the API server reports no watches")
	const leases = `resource="leases"`
	return load{watches: watches, leaseReads: rate(leases, `verb="GET"`), leaseWrites: rate(leases, `verb="PUT"`), otherRequests: rate() - rate(leases)}
}

// schedulersMiB adds up a line of /proc/PID/status over all schedulers.
func (r rig) schedulersMiB(ctx context.Context, line string) (total float64) {
	var pods corev1.PodList
	r.Expect(r.Client.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.HasLabels{v1alpha1.ProfileLabel})).To(Succeed())
	for _, pod := range pods.Items {
		pid, err := r.PodPID(&pod)
		r.Expect(err).NotTo(HaveOccurred())
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		r.Expect(err).NotTo(HaveOccurred())
		_, rest, _ := strings.Cut(string(status), line)
		var kib float64
		r.Expect(fmt.Sscan(rest, &kib)).To(Equal(1))
		total += kib / 1024
	}
	return total
}
