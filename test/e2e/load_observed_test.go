package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	mixedDeployments, mixedReplicas = 18, 4
	// daemonPercent is what each node uses of its CPU without any pod.
	daemonPercent = 3
)

// mixedCluster is 18 Deployments that use a third of the CPU of 18 nodes of three sizes.
type mixedCluster struct {
	namespace string
	// cores is by node name, and usedMillis by Deployment name.
	cores, usedMillis map[string]int
}

func newMixedCluster(ctx context.Context) *mixedCluster {
	GinkgoHelper()
	s := &mixedCluster{cores: map[string]int{}, usedMillis: map[string]int{}}
	var nodes []*corev1.Node
	for i := range 18 {
		name, cores := fmt.Sprint("mixed-", i), 8+2*(i%3)
		s.cores[name] = cores
		nodes = append(nodes, fixture.Node(name, fixture.Load(daemonPercent),
			fixture.Capacity(corev1.ResourceCPU, fmt.Sprint(cores)), fixture.Capacity(corev1.ResourceMemory, fmt.Sprint(4*cores, "Gi"))))
	}
	addNodes(ctx, nodes...)
	s.namespace = newNamespace(ctx)
	for i := range mixedDeployments {
		s.usedMillis[fmt.Sprint("app-", i)] = 325 + 60*i
	}
	DeferCleanup(func(ctx context.Context) error {
		return local.Client.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(s.namespace))
	})
	return s
}

// rollOut replaces every Deployment's pods at once, with limits of 2 to 4 times their requests.
// The requests are the given multiples of the usage, in turn. It returns the CPU load of each node in use, in percent.
func (s *mixedCluster) rollOut(ctx context.Context, scheduler string, requestRatios ...float64) map[string]float64 {
	GinkgoHelper()
	for i, name := range slices.Sorted(maps.Keys(s.usedMillis)) {
		used := s.usedMillis[name]
		request := int(float64(used) * requestRatios[i%len(requestRatios)])
		wanted := fixture.Deployment(s.namespace, name, scheduler, mixedReplicas, fixture.Uses(fmt.Sprint(used, "m"), "1Gi"),
			fixture.Request(corev1.ResourceCPU, fmt.Sprint(request, "m")), fixture.Limit(corev1.ResourceCPU, fmt.Sprint(request*(2+i%3), "m")),
			fixture.Request(corev1.ResourceMemory, "1Gi"), fixture.Limit(corev1.ResourceMemory, "3Gi"))
		Expect(client.IgnoreAlreadyExists(local.Client.Create(ctx, wanted.DeepCopy()))).To(Succeed())
		Expect(local.Client.Update(ctx, wanted)).To(Succeed())
	}
	var pods []corev1.Pod
	Eventually(ctx, func() (_ []corev1.Pod, err error) {
		pods, err = listPods(ctx, s.namespace)
		return pods, err
	}).WithPolling(500 * time.Millisecond).Should(And(HaveLen(mixedDeployments*mixedReplicas),
		HaveEach(And(HaveField("Spec.SchedulerName", scheduler), HaveField("Status.Phase", corev1.PodRunning)))))

	loads := map[string]float64{}
	for _, pod := range pods {
		node := pod.Spec.NodeName
		loads[node] = max(loads[node], daemonPercent) + float64(s.usedMillis[pod.Labels[fixture.AppLabel]])/float64(10*s.cores[node])
	}
	AddReportEntry(scheduler, fmt.Sprintf("%d nodes in use, the busiest at %.0f%%", len(loads), slices.Max(slices.Collect(maps.Values(loads)))))
	return loads
}

// restartUnder is rollOut from an even spread of the pods, so that every scheduler has the same start.
func (s *mixedCluster) restartUnder(ctx context.Context, scheduler string, requestRatios ...float64) map[string]float64 {
	GinkgoHelper()
	Expect(local.Client.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(s.namespace))).To(Succeed())
	Eventually(ctx, listPods).WithArguments(s.namespace).WithPolling(500 * time.Millisecond).Should(BeEmpty())
	s.rollOut(ctx, corev1.DefaultSchedulerName, requestRatios...)
	return s.rollOut(ctx, scheduler, requestRatios...)
}

// awaitHistory waits until the pods have been measured as an hour old, and the schedulers have had time to read that.
func (s *mixedCluster) awaitHistory(ctx context.Context) {
	GinkgoHelper()
	backdate(ctx, s.namespace, mixedDeployments*mixedReplicas)
	measuredFrom := time.Now().Add(15 * time.Second)
	Eventually(ctx, func(g Gomega) {
		var list metricsv1beta1.PodMetricsList
		g.Expect(json.Unmarshal([]byte(kubectl("get", "--raw", "/apis/metrics.k8s.io/v1beta1/namespaces/"+s.namespace+"/pods")), &list)).To(Succeed())
		g.Expect(list.Items).To(HaveLen(mixedDeployments * mixedReplicas))
		for _, m := range list.Items {
			g.Expect(m.Timestamp.Add(-m.Window.Duration)).To(BeTemporally(">", measuredFrom))
		}
	}).WithPolling(2 * time.Second).Should(Succeed())
}

var _ = Describe("The load-packing sample, beside bin-packing", Ordered, func() {
	const loadPacking, binPacking, hot = "load-packing", "bin-packing", 80
	var (
		s *mixedCluster
		// Only with requests above usage does bin-packing stay near the target too. Otherwise it saves nodes by overloading them.
		generous  = []float64{1.2, 2, 1.5, 1.8}
		tooSmall  = []float64{0.5}
		isHotNode = BeNumerically(">", hot)
	)

	BeforeAll(func(ctx context.Context) {
		s = newMixedCluster(ctx)
		DeferCleanup(local.StopMetricsServer)
		Expect(local.StartMetricsServer(ctx)).To(Succeed())
		applySample(ctx, loadPacking+".yaml")
		applySample(ctx, binPacking+".yaml")
		Expect(s.rollOut(ctx, corev1.DefaultSchedulerName, generous...)).To(HaveLen(len(s.cores)))
		s.awaitHistory(ctx)
		awaitCondition(ctx, loadPacking, v1alpha1.ConditionLoadMetricsAvailable, metav1.ConditionTrue, v1alpha1.ReasonMetricsComplete)
	})

	It("frees about as many nodes as bin-packing, and leaves none hot", func(ctx context.Context) {
		// The order in which pods come and go changes either count by a node or two, so the means are compared.
		const rounds = 3
		var byLoad, byRequests float64
		for range rounds {
			loads := s.restartUnder(ctx, loadPacking, generous...)
			Expect(loads).NotTo(ContainElement(isHotNode))
			byLoad += float64(len(loads))
			byRequests += float64(len(s.restartUnder(ctx, binPacking, generous...)))
		}
		// Packing by load needs about two nodes more here, and each mean varies by about one.
		Expect(byLoad/rounds).To(BeNumerically("<", byRequests/rounds+4), "nodes in use")
	})

	It("avoids the hot nodes that small requests lead to, from the history that a standby has kept", func(ctx context.Context) {
		// A deleted leader would get a replacement, which could win the election.
		leader := leaderPod(ctx, loadPacking)
		Expect(local.SignalPod(leader, syscall.SIGSTOP)).To(Succeed())
		DeferCleanup(local.SignalPod, leader, syscall.SIGCONT)

		Expect(s.restartUnder(ctx, binPacking, tooSmall...)).To(ContainElement(isHotNode))
		Expect(s.rollOut(ctx, loadPacking, tooSmall...)).NotTo(ContainElement(isHotNode))
	})
})
