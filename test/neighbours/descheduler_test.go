package neighbours

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/steps"
)

// The pods use a third of the nodes' CPU, and request what they use.
const (
	peerNodes, peerWorkloads, peerReplicas = 15, 10, 4
	peerPods                               = peerWorkloads * peerReplicas
	peerPodPercent, peerDaemonPercent      = 12.5, 3
)

const deschedulerPolicy = `
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
nodeSelector: topology.kubernetes.io/zone
profiles:
- name: pack
  pluginConfig: [{name: HighNodeUtilization, args: {thresholds: {cpu: %d}}}]
  plugins: {balance: {enabled: [HighNodeUtilization]}}
`

var _ = Describe("Rebalancing, compared with the descheduler", Ordered, ContinueOnFailure, Label("descheduler"), func() {
	BeforeAll(func(ctx context.Context) {
		local.Start(ctx, cluster.Options{Components: []string{cluster.BindingGuard, "routing"}})
		Expect(exec.CommandContext(ctx, "make", "-C", local.Root, "bin/descheduler").CombinedOutput()).Error().NotTo(HaveOccurred())
		for i := range peerNodes {
			local.AddNodes(ctx, fixture.Node(fmt.Sprint("node-", i), fixture.Zone(fmt.Sprint("zone-", i%3)), fixture.Load(peerDaemonPercent)))
		}
	})

	for _, budgets := range []bool{true, false} {
		Context(fmt.Sprint("with disruption budgets: ", budgets), func() {
			// The descheduler's best result frees the most nodes.
			var best packing
			// A pod requests 12.5% of a node, so the thresholds are for nodes with up to one, two and three pods. No node starts
			// with more, and the descheduler does nothing if every node is under its threshold. Raising the threshold later avoids that.
			for _, thresholds := range [][]int{{20}, {30}, {40}, {30, 40}} {
				It(fmt.Sprint("runs the descheduler with the thresholds ", thresholds), func(ctx context.Context) {
					trial := startTrial(ctx, "bin-packing", budgets)
					for _, threshold := range thresholds {
						trial.deschedule(ctx, threshold)
					}
					if result := trial.report(ctx); result.freed > best.freed {
						best = result
					}
				})
			}

			// Evictions for each freed node would favour whoever stops after the nodes that have the fewest pods.
			rebalance := func(ctx context.Context, sample string) packing {
				GinkgoHelper()
				Expect(best.freed).NotTo(BeZero(), "the nodes that the descheduler freed")
				trial := startTrial(ctx, sample, budgets)
				trial.rebalance(ctx)
				result := trial.report(ctx)
				Expect(result.evictions).To(BeNumerically("<=", result.fewestEvictions*3/2), "the evictions")
				Expect(result.mostDown).To(Equal(1))
				return result
			}

			It("frees as many nodes by requests", func(ctx context.Context) {
				Expect(rebalance(ctx, "bin-packing").freed).To(BeNumerically(">=", best.freed))
			})

			It("comes within one node of what a load target allows", func(ctx context.Context) {
				const target, podsPerNode = 70, 5
				result := rebalance(ctx, "load-packing")
				// The bound fills every node to its last pod, which the planner does not always manage.
				Expect(result.freed).To(BeNumerically("~", peerNodes-peerPods/podsPerNode, 1))
				Expect(result.busiest).To(BeNumerically("<=", target))
			})
		})
	}
})

// packing is the result of a trial.
type packing struct {
	freed, evictions int
	// fewestEvictions is the least that could free as many nodes.
	fewestEvictions int
	// busiest is the highest CPU load of a node at the end, in percent.
	busiest float64
	// mostDown is the most pods of one workload that were not ready at once.
	mostDown int
}

// packingTrial starts from the default scheduler's placement, and has a profile place the replacements of evicted pods.
type packingTrial struct {
	namespace, profile string
	// atStart has the number of pods on each node, the lowest first.
	atStart []int

	mu       sync.Mutex
	ready    map[string]sets.Set[types.UID] // By workload.
	evicted  sets.Set[types.UID]
	mostDown int
}

func startTrial(ctx context.Context, sample string, budgets bool) *packingTrial {
	GinkgoHelper()
	t := &packingTrial{namespace: local.NewNamespace(ctx), profile: sample, ready: map[string]sets.Set[types.UID]{}, evicted: sets.New[types.UID]()}
	for i := range peerWorkloads {
		deployment := fixture.Deployment(t.namespace, fmt.Sprint("app-", i), "", peerReplicas,
			fixture.Request("cpu", "500m"), fixture.Request("memory", "1Gi"), fixture.Uses("500m", "1Gi"), fixture.StartsIn(time.Second))
		local.Create(ctx, deployment)
		t.ready[deployment.Name] = sets.New[types.UID]()
		if budgets {
			local.Create(ctx, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: deployment.Name},
				Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(peerReplicas - 1)), Selector: deployment.Spec.Selector},
			})
		}
	}
	local.Backdate(ctx, t.namespace, peerPods)
	t.atStart = slices.Sorted(maps.Values(t.awaitSettled(ctx)))
	Expect(t.atStart).To(HaveLen(peerNodes))

	// A sample from before the pods were backdated would pass for one that includes them.
	DeferCleanup(local.StopMetricsServer)
	Expect(local.StartMetricsServer(ctx)).To(Succeed())
	local.ApplySample(ctx, sample+".yaml")
	local.MustKubectl("label", "namespace", t.namespace, v1alpha1.ProfileLabel+"="+t.profile)
	Eventually(ctx, func() (string, error) {
		probe := fixture.Pod(t.namespace, "probe", "")
		err := local.Client.Create(ctx, probe, client.DryRunAll)
		return probe.Spec.SchedulerName, err
	}).Should(Equal(t.profile))

	changes, err := local.Clientset.CoreV1().Pods(t.namespace).Watch(ctx, metav1.ListOptions{})
	Expect(err).NotTo(HaveOccurred())
	go func() {
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				t.see(pod, change.Type == watch.Deleted || pod.DeletionTimestamp != nil)
			}
		}
	}()
	return t
}

func (t *packingTrial) see(pod *corev1.Pod, evicted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch ready := t.ready[pod.Labels[fixture.AppLabel]]; {
	case evicted:
		t.evicted.Insert(pod.UID)
		t.mostDown = max(t.mostDown, peerReplicas-ready.Delete(pod.UID).Len())
	case podutil.IsPodReady(pod):
		ready.Insert(pod.UID)
	}
}

func (t *packingTrial) evictions() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.evicted.Len()
}

// awaitSettled waits until every replica is ready and the budgets know it. It returns the number of pods on each node.
func (t *packingTrial) awaitSettled(ctx context.Context) (podsPerNode map[string]int) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		pods, err := local.ListPods(ctx, t.namespace)
		g.Expect(pods, err).To(HaveLen(peerPods))
		for _, pod := range pods {
			g.Expect(podutil.IsPodReady(&pod) && pod.DeletionTimestamp == nil).To(BeTrue(), pod.Name)
		}
		var budgets policyv1.PodDisruptionBudgetList
		g.Expect(local.Client.List(ctx, &budgets, client.InNamespace(t.namespace))).To(Succeed())
		for _, budget := range budgets.Items {
			g.Expect(budget.Status.DisruptionsAllowed).To(BeEquivalentTo(1), budget.Name)
		}
		podsPerNode = steps.PodsPerNode(pods)
	}).Should(Succeed())
	return podsPerNode
}

// deschedule runs the descheduler as its CronJob would, until a run evicts nothing. With some thresholds, that never happens.
func (t *packingTrial) deschedule(ctx context.Context, threshold int) {
	GinkgoHelper()
	const maxRuns = 10
	policy := filepath.Join(GinkgoT().TempDir(), "policy.yaml")
	Expect(os.WriteFile(policy, fmt.Appendf(nil, deschedulerPolicy, threshold), 0o600)).To(Succeed())
	for run, before := 0, -1; run < maxRuns && t.evictions() > before; run++ {
		before = t.evictions()
		output, err := exec.CommandContext(ctx, local.Program("descheduler"), "--client-connection-kubeconfig", local.Kubeconfig,
			"--policy-config-file", policy, "--bind-address=127.0.0.1", "--secure-port=0").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		t.awaitSettled(ctx)
		GinkgoWriter.Printf("Run %d evicted %d pods\n", run+1, t.evictions()-before)
	}
}

// rebalance turns rebalancing on, and waits until it has come to rest.
func (t *packingTrial) rebalance(ctx context.Context) {
	GinkgoHelper()
	// A move can wait for the next sample of the load.
	const restTime = 45 * time.Second
	local.MustKubectl("patch", "schedulerprofile", t.profile, "--type=merge", "--patch", "spec: {rebalancing: {stabilizationWindowSeconds: 1, maxEvictionsPerHour: 100%}}")
	Eventually(ctx, t.evictions).ShouldNot(BeZero())
	count, since := 0, time.Now()
	Eventually(ctx, func() time.Duration {
		if now := t.evictions(); now != count {
			count, since = now, time.Now()
		}
		return time.Since(since)
	}).WithTimeout(10*time.Minute).Should(BeNumerically(">", restTime), "the time since the last eviction")
	GinkgoWriter.Println(local.MustKubectl("get", "schedulerprofile", t.profile, "--output=jsonpath={.status.rebalancing}"))
}

func (t *packingTrial) report(ctx context.Context) packing {
	GinkgoHelper()
	podsPerNode := t.awaitSettled(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	result := packing{
		freed: peerNodes - len(podsPerNode), evictions: t.evicted.Len(), mostDown: t.mostDown,
		busiest: peerDaemonPercent + peerPodPercent*float64(slices.Max(slices.Collect(maps.Values(podsPerNode)))),
	}
	for _, pods := range t.atStart[:result.freed] {
		result.fewestEvictions += pods
	}
	AddReportEntry("Result", fmt.Sprintf("%d nodes freed, %d evictions (at least %d), the busiest node at %.1f%%, at most %d pods of a workload down",
		result.freed, result.evictions, result.fewestEvictions, result.busiest, result.mostDown))
	return result
}
