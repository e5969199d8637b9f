package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

var _ = Describe("Rebalancing", Ordered, ContinueOnFailure, Label("rebalancing"), func() {
	BeforeAll(func(ctx context.Context) {
		useOwnCluster(ctx, cluster.Options{Features: cluster.Gangs, Components: []string{cluster.BindingGuard, "routing"}})
	})

	Context("goals", rebalancingGoalSpecs)
	Context("protections", rebalancingProtectionSpecs)
	Context("faults", rebalancingFaultSpecs)
})

func rebalancingGoalSpecs() {
	It("packs what the default scheduler has spread, without a rollout, after a dry run", func(ctx context.Context) {
		// The pods use a third of the nodes' CPU.
		const name, nodes, workloads, replicas, podPercent = "rebalancing", 15, 10, 4, 12.5
		for i := range nodes {
			create(ctx, fixture.Node(fmt.Sprint("node-", i), fixture.Zone(fmt.Sprint("zone-", i%3)), fixture.Load(daemonPercent)))
		}
		l := newLayout(ctx)
		for i := range workloads {
			app := fmt.Sprint("app-", i)
			l.expectWorkload(app, replicas)
			create(ctx, fixture.Deployment(l.namespace, app, "", replicas, fixture.Request("cpu", "500m"), fixture.Request("memory", "1Gi"), fixture.Uses("500m", "1Gi")))
			l.addBudget(ctx, replicas-1, map[string]string{fixture.AppLabel: app})
		}
		backdate(ctx, l.namespace, workloads*replicas)
		placement := func() map[string]int { return podsPerNode(awaitBound(ctx, l.namespace, workloads*replicas)) }
		Expect(placement()).To(HaveLen(nodes))
		DeferCleanup(local.StopMetricsServer)
		Expect(local.StartMetricsServer(ctx)).To(Succeed())

		By("reporting in a dry run")
		sample, err := os.ReadFile(filepath.Join(local.Root, "config", "samples", name+".yaml"))
		Expect(err).NotTo(HaveOccurred())
		l.route(ctx, name)
		// A third of the pods have to move, which is above the default limit for an hour.
		applyProfileYAML(ctx, strings.Replace(string(sample), "  rebalancing: {}", "  rebalancing: {dryRun: true, maxEvictionsPerHour: 100%, "+shortWindow+"}", 1))
		awaitRebalancing(ctx, name, "FreeableNodes", BeNumerically(">=", 3))
		awaitRebalancing(ctx, name, "Message", "no pod is moved, because dryRun is set")
		l.expectOnly(ctx)
		Expect(profileStatus(ctx, name).Nodes.InUse).To(HaveValue(BeEquivalentTo(nodes + cluster.SystemNodes)))

		By("moving pods")
		patchRebalancing(name, "{dryRun: false}")
		Eventually(ctx, func() int {
			counts := placement()
			Expect(daemonPercent+podPercent*float64(slices.Max(slices.Collect(maps.Values(counts))))).To(BeNumerically("<=", 75), "the busiest node's load")
			return len(counts)
		}).WithTimeout(10 * time.Minute).WithPolling(500 * time.Millisecond).Should(BeNumerically("<=", 10))

		By("coming to rest")
		awaitRebalancing(ctx, name, "FreeableNodes", BeZero())
		l.awaitRest(ctx)
		counts, moves := placement(), len(l.evictions())
		AddReportEntry("Nodes in use", fmt.Sprintf("%d, down from %d, after %d moves", len(counts), nodes, moves))
		Expect(counts).To(HaveEach(BeNumerically("<=", (75-daemonPercent)/podPercent)))
		Expect(moves).To(BeNumerically("<=", 0.6*workloads*replicas), "evictions")
		var deployments appsv1.DeploymentList
		Expect(local.Client.List(ctx, &deployments, client.InNamespace(l.namespace))).To(Succeed())
		Expect(deployments.Items).To(HaveEach(HaveField("Generation", BeEquivalentTo(1))))

		By("reporting what it did")
		awaitRebalancing(ctx, name, "Evictions", BeEquivalentTo(moves))
		awaitRebalancing(ctx, name, "LastEvictionTime.Time", BeTemporally(">", CurrentSpecReport().StartTime))
		Eventually(ctx, profileStatus).WithArguments(name).Should(HaveField("Nodes.InUse", HaveValue(BeEquivalentTo(len(counts)+cluster.SystemNodes))))
		Expect(eventMessages(ctx, l.namespace, v1alpha1.ReasonRebalanced)).To(HaveLen(moves))
		Expect(rebalancingCount(ctx, name, "evictions_total")).To(BeEquivalentTo(moves))
		Expect(rebalancingCount(ctx, name, "failures_total")).To(BeZero())
	})

	It("gives a zone its pod back after a scale-in", func(ctx context.Context) {
		const name, file = "zone-hard", "test/e2e/testdata/scale-down-empties-a-zone.yaml"
		l := newLayout(ctx)
		DeferCleanup(deleteProfile, name)
		l.kubectl("apply", "--filename", file)
		DeferCleanup(func() { l.kubectl("delete", "--filename", file) })
		l.kubectl("rollout", "status", "deployment", "front", "--timeout=90s")
		l.kubectl("scale", "deployment", "front", "--replicas=4")
		l.expectWorkload("front", 4)
		Expect(podsPerZone(ctx, awaitBound(ctx, l.namespace, 4))).To(Equal(map[string]int{"b": 2, "c": 2}))

		patchRebalancing(name, "{"+shortWindow+"}")
		l.expectOnly(ctx, "front")
		Expect(podsPerZone(ctx, awaitBound(ctx, l.namespace, 4))).To(And(HaveLen(3), HaveKeyWithValue("a", 1)))
		Expect(l.kubectl("events")).To(MatchRegexp(`Normal +Rebalanced +ReplicaSet/front-\w+ +Skewed: evicted pod front-\S+ from node [bc][12], to be replaced on node a1`))
	})

	It("relieves an overloaded node at any time, empties a node only in a window, and does neither with stale metrics", func(ctx context.Context) {
		l := newLayout(ctx)
		l.addAnchoredNode(ctx, harbor)
		create(ctx, fixture.Node("hot", fixture.Cordoned()), fixture.Node("cool"), fixture.Node("idle"),
			l.deployment("busy", []string{"hot", "hot", "hot"}, confinedTo("hot", "cool"), fixture.Request("cpu", "100m"), fixture.Limit("cpu", "1200m")),
			l.deployment("quiet", []string{"idle", harbor}, fixture.Limit("cpu", "100m")))
		l.bindAll(ctx)
		var broken atomic.Bool
		watcher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() {
				http.Error(w, "broken", http.StatusServiceUnavailable)
				return
			}
			serveLimitsAsLoad(w, r, l.namespace, "hot", "cool", "idle", harbor)
		}))
		DeferCleanup(watcher.Close)
		windowAt := func(t time.Time) string {
			return fmt.Sprintf(`windows: [{schedule: "0 %d * * *", duration: 2h, timeZone: Asia/Tokyo}]`, t.UTC().Add(9*time.Hour).Hour())
		}
		applyProfileYAML(ctx, manifestOf(mover, fmt.Sprintf(`
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70, targetMemoryUtilization: 0, metricsMaxAge: 5s, watcherAddress: %q}}]
  topologySpread: {defaultConstraints: []}
  deployment: {replicas: 1}
  rebalancing: {%s, %s}`, watcher.URL, shortWindow, windowAt(time.Now().Add(12*time.Hour)))))
		awaitRebalancing(ctx, mover, "Message", "moves wait for one of spec.rebalancing.windows")

		By("losing the metrics")
		broken.Store(true)
		awaitRebalancing(ctx, mover, "Message", "no pod is moved, because no node in use has fresh load metrics")
		kubectl("uncordon", "hot")
		l.expectOnly(ctx)

		By("getting them back")
		broken.Store(false)
		l.expectOnly(ctx, "busy")
		l.awaitOn(ctx, "busy", "hot", "hot", "cool")
		Expect(rebalancingCount(ctx, mover, "evictions_total", `goal="Overloaded"`)).To(BeEquivalentTo(1))

		By("opening the window")
		patchRebalancing(mover, "{"+windowAt(time.Now())+"}")
		l.awaitOn(ctx, "quiet", harbor, harbor)
		Expect(l.evictions()).To(ConsistOf("busy", "quiet"))
	})

	It("schedules the pods that it cannot move together", func(ctx context.Context) {
		l := newLayout(ctx)
		l.addAnchoredNode(ctx, harbor)
		l.addMovable(ctx, "movable")
		create(ctx, fixture.Node("fullest"), l.deployment("resident", []string{"fullest", "fullest"}, fixture.Request("cpu", "1")))
		l.bindAll(ctx)
		applyProfileYAML(ctx, manifestOf(mover, moverSpec("")))
		l.awaitOn(ctx, "movable", harbor, harbor)

		create(ctx, fixture.Deployment(l.namespace, "single", mover, 1), fixture.Deployment(l.namespace, "pair", mover, 2),
			fixture.Deployment(l.namespace, "marked", mover, 2, fixture.PodAnnotation(doNotDisrupt, "true")))
		l.awaitOn(ctx, "pair", "fullest", "fullest")
		l.awaitOn(ctx, "single", harbor)
		l.awaitOn(ctx, "marked", harbor, harbor)
	})
}

// serveLimitsAsLoad answers as a load-watcher would if each of a namespace's pods used its CPU limit.
func serveLimitsAsLoad(w http.ResponseWriter, r *http.Request, namespace string, nodes ...string) {
	now := time.Now().Unix()
	pods, err := local.Clientset.CoreV1().Pods(namespace).List(r.Context(), metav1.ListOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	percent := map[string]int64{}
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning {
			percent[pod.Spec.NodeName] += pod.Spec.Containers[0].Resources.Limits.Cpu().MilliValue() / 40
		}
	}
	var entries []string
	for _, node := range nodes {
		entries = append(entries, fmt.Sprintf(`%q: {"metrics": [{"type": "CPU", "operator": "AVG", "value": %d}]}`, node, percent[node]))
	}
	fmt.Fprintf(w, `{"window": {"start": %d, "end": %d}, "data": {"NodeMetricsMap": {%s}}}`, now-1, now, strings.Join(entries, ", "))
}

// rebalancingCount returns one of the leader's counters.
func rebalancingCount(ctx context.Context, profile, metric string, labels ...string) float64 {
	GinkgoHelper()
	metrics, err := scrape.Pod(ctx, leaderPod(ctx, profile), scrape.SchedulerPort, local.Config.BearerToken)
	Expect(err).NotTo(HaveOccurred())
	count, found := metrics.Sum("plimsoll_rebalancing_"+metric, labels...)
	Expect(found).To(BeTrue(), metric)
	return count
}
